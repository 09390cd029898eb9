"""What every segmentation network offers to training and export."""

from pathlib import Path
from typing import Any, NamedTuple

from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from ...core.classes import Legend
from ...core.report.history import History
from ...errors import UserError

# ImageNet's, which pretrained weights expect.
INPUT_MEAN, INPUT_STD = 0.45, 0.226


class Segmenter(nn.Module):
    """Maps [N, bands, H, W] pixels in 0..1 to class logits, which may be coarser."""

    # The layer that has a row for each class, before any rows of its own.
    class_layer: str
    takes_any_size = True

    def exportable(self, sample: Tensor) -> nn.Module:
        """Return the network to save. `sample` is a batch of typical pixels."""
        return self

    def load_earlier(self, path: Path, earlier: Legend, legend: Legend) -> None:
        """Take an earlier model's weights, matching classes by name. New ones start unlikely."""
        weights, own = load_file(path), self.state_dict()
        if weights.keys() != own.keys():
            raise UserError(f"{path.name} does not hold the network that it names.")
        matches = {row: earlier.find(name) for row, name in enumerate(legend.names)}
        rows = {row: earlier.classes.index(match) for row, match in matches.items() if match}
        weight, bias = (f"{self.class_layer}.{part}" for part in ("weight", "bias"))
        own[bias].fill_(float(weights[bias].min()))
        for name in (weight, bias):
            own[name][list(rows)] = weights[name][list(rows.values())]
            own[name][len(legend) :] = weights[name][len(earlier) :]
            weights[name] = own[name]
        self.load_state_dict(weights)


class Trained(NamedTuple):
    """A network on the CPU, the settings that build it again, and what validation found."""

    network: Segmenter
    settings: dict[str, Any]
    history: History
    thresholds: dict[str, float]


def for_bands(rgb: Tensor, bands: int) -> Tensor:
    """Adapt the weights of a pretrained first convolution to another number of bands."""
    if bands < 3:
        return rgb.sum(dim=1, keepdim=True).repeat(1, bands, 1, 1) / bands
    # Extra bands start silent, so the pretrained features stay intact.
    return functional.pad(rgb, (0, 0, 0, 0, 0, bands - 3))
