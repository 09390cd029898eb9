"""DINOv2 as a backbone: pixels from 0 to 1 in, a class token and patch tokens out."""

import io
import math
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.classification.view import PATCH_PX
from ...errors import UserError
from .. import checkpoints, hub
from ..inference.model import MAX_MODEL_BYTES
from ..onnx_export import export_onnx
from .library import NETWORK

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Normalise(nn.Module):
    """Turns pixels from 0 to 1 into what a pretrained network was shown."""

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.mean, self.std = (nn.Buffer(torch.tensor(v).reshape(1, -1, 1, 1)) for v in (mean, std))

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean) / self.std


class Backbone(nn.Module):
    """Maps [N, 3, H, W] pixels to [N, 1 + patches, width] tokens."""

    def __init__(self, folder: Path, normalise: Normalise | None = None) -> None:
        super().__init__()
        config = checkpoints.read_config(folder)
        if not is_dinov2(config):
            raise UserError(
                f"The backbone is a '{config.get('model_type')}' model. "
                "Choose a DINOv2 without registers, such as facebook/dinov2-base."
            )
        require_exportable(folder)
        self.normalise = normalise or Normalise(IMAGENET_MEAN, IMAGENET_STD)
        self.model = checkpoints.load_whole("Dinov2Model", folder)
        self.model.embeddings.interpolate_pos_encoding = self._positions

    def forward(self, pixels: Tensor) -> Tensor:
        return self.model(self.normalise(pixels)).last_hidden_state

    def to_onnx(self) -> bytes:
        """Export it, for any batch and any size."""
        buffer, example = io.BytesIO(), torch.zeros(2, 3, 2 * PATCH_PX, 3 * PATCH_PX)
        free_axes = {
            "pixels": {0: "batch", 2: "height", 3: "width"},
            "tokens": {0: "batch", 1: "n"},
        }
        with torch.no_grad():
            export_onnx(self, {"pixels": example}, ["tokens"], free_axes, buffer)
        return buffer.getvalue()

    def _positions(self, embeddings: Tensor, height: Any, width: Any) -> Tensor:
        """Resize the position embeddings as transformers does, but by two small matrices.

        OpenVINO would take seconds of every run to resize their hundreds of channels.
        """
        stored = self.model.embeddings.position_embeddings
        side = math.isqrt(int(stored.shape[1]) - 1)
        identity = torch.eye(side, device=stored.device)[None, None]
        down, across = (
            functional.interpolate(identity, (n // PATCH_PX, side), mode="bicubic")[0, 0]
            for n in (height, width)
        )
        rows = (down @ stored[0, 1:].reshape(side, -1)).reshape(-1, side, int(stored.shape[2]))
        return torch.cat([stored[:, :1], (across @ rows).flatten(0, 1)[None]], dim=1)


def is_dinov2(config: dict[str, Any]) -> bool:
    """Tell whether a checkpoint's settings are those of a plain DINOv2."""
    return config.get("model_type") == "dinov2" and config.get("patch_size", PATCH_PX) == PATCH_PX


def require_exportable(folder: Path) -> None:
    """Refuse a checkpoint that one ONNX file cannot hold, before it is loaded."""
    if not folder.is_dir():
        raise UserError(f"{folder.name} is not a model folder. Give the folder that holds it.")
    if (folder / hub.WEIGHTS).stat().st_size > MAX_MODEL_BYTES:
        raise UserError(
            f"The model's weights are over the limit of {MAX_MODEL_BYTES >> 30} GiB. "
            "Take a smaller size, such as large in place of giant."
        )


def store_backbone(source: Path, folder: Path) -> None:
    """Keep a backbone's export, to compute features, and its checkpoint, to fine-tune."""
    require_exportable(source)
    (folder / NETWORK).write_bytes(Backbone(source).to_onnx())
    for name in ("config.json", hub.WEIGHTS):
        shutil.copyfile(source / name, folder / name)
