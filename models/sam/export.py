"""Export a SAM to ONNX, so that using it needs neither torch nor transformers."""

from collections.abc import Callable, Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from ...core.outlining.chips import CHIP_PX, MASK_PX
from ...progress import Progress
from ..onnx_export import export_onnx
from . import files
from .sources import load_network

_MEAN = torch.tensor([123.675, 116.28, 103.53]).reshape(1, 3, 1, 1)
_STD = torch.tensor([58.395, 57.12, 57.375]).reshape(1, 3, 1, 1)


class _Traced(nn.Module):
    """A function of a model's weights, in the form that the exporter takes."""

    def __init__(self, weights: nn.Module, function: Callable[..., Sequence[Tensor]]) -> None:
        super().__init__()
        self.weights, self._function = weights, function

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self._function(*inputs))


@torch.no_grad()
def export_sam(source: Path, folder: Path, progress: Progress) -> None:
    """Write a checkpoint's encoder, two decoders and prompt embeddings into a folder."""
    network = load_network(source)
    network.module.requires_grad_(False)
    progress.update(0.3)

    def encode(pixels: Tensor) -> Sequence[Tensor]:
        return network.encode((pixels.float() - _MEAN) / _STD)

    def decode(tokens: Tensor, *features: Tensor) -> Sequence[Tensor]:
        # The two passes differ only in their last slice, so the exporter merges them.
        no_mask = network.no_mask.reshape(1, -1, 1, 1)
        one, three = (network.decode(features, tokens, no_mask, many) for many in (False, True))
        return [torch.cat(pair, dim=1) for pair in zip(one, three, strict=True)]

    def redraw(tokens: Tensor, logits: Tensor, *features: Tensor) -> Sequence[Tensor]:
        return network.decode(features, tokens, network.embed_mask(logits), True)

    image = {"pixels": torch.zeros(1, 3, CHIP_PX, CHIP_PX, dtype=torch.uint8)}
    features = {f"features{n}": values for n, values in enumerate(encode(*image.values()))}
    progress.update(0.5)
    encoder = _Traced(network.module, encode)
    export_onnx(encoder, image, list(features), {}, str(folder / files.ENCODER))
    progress.update(0.9)
    tokens, free = {"tokens": network.kinds[None, :2]}, {"tokens": {1: "count"}}
    for name, function, inputs in (
        (files.DECODER, decode, tokens | features),
        (
            files.REFINER,
            redraw,
            tokens | {"logits": torch.zeros(1, 1, MASK_PX, MASK_PX)} | features,
        ),
    ):
        decoder = _Traced(network.module, function)
        export_onnx(decoder, inputs, ["masks", "scores"], free, str(folder / name))
    prompts = {"frequencies": network.frequencies.contiguous(), "kinds": network.kinds}
    safetensors.torch.save_file(prompts, folder / files.PROMPTS)
