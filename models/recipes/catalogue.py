"""Each recipe's geometry and settings, which are needed before torch is loaded."""

from dataclasses import dataclass, replace
from typing import Literal

from ...core.labels.colour import Jitter
from ..pretrained import BACKBONE


@dataclass(frozen=True)
class Architecture:
    """A network's name and strides, and how far it looks around a pixel."""

    name: str
    output_stride: int
    size_multiple: int
    margin_px: int | None  # None where attention lets it see a whole tile.
    pretrained: str | None = None


@dataclass(frozen=True)
class TileRecipe:
    """Training for epochs on a lattice of tiles, as the papers do.

    Each of `negatives_per_positive` is a stage, in which None takes every tile. A batch goes
    through the network `px_per_pass` at a time, which bounds memory.
    """

    window_px: int
    batch_size: int
    px_per_pass: int
    max_epochs: int
    learning_rate: float
    schedule: Literal["constant", "plateau", "polynomial"]
    patience: int | None = 10
    weight_decay: float = 0.0
    decouples_decay: bool = False
    overlaps: bool = False
    negatives_per_positive: tuple[int | None, ...] = (None,)
    jitter: Jitter | None = None
    flips: bool = False
    scales_each_tile: bool = False
    sweeps_threshold: bool = False
    min_area_m2: float = 0.0


ARCHITECTURES = {
    # The network reaches 96 px, but the last 16 move a probability by under 0.001.
    "default": Architecture("resnet18-fpn", 4, 16, 80, BACKBONE),
    "tiny-unet": Architecture("tiny-unet", 1, 8, 48),
    "unet": Architecture("unet", 1, 16, 96),
    # NVIDIA's weights are not for commercial use, so they are fetched only when named.
    "segformer": Architecture("segformer", 4, 32, None),
    "mask2former": Architecture(
        "mask2former", 4, 32, None, "microsoft/swin-tiny-patch4-window7-224"
    ),
}
_TINY_UNET = TileRecipe(
    window_px=512,
    batch_size=8,
    px_per_pass=4 * 512**2,
    max_epochs=50,
    learning_rate=1e-3,
    schedule="constant",
    overlaps=True,
    negatives_per_positive=(5, 1),
    scales_each_tile=True,
    sweeps_threshold=True,
    min_area_m2=0.2,
)
TILE_RECIPES = {
    "tiny-unet": _TINY_UNET,
    "unet": replace(_TINY_UNET, px_per_pass=2 * 512**2),
    "segformer": TileRecipe(
        window_px=512,
        batch_size=16,
        px_per_pass=4 * 512**2,
        max_epochs=100,
        learning_rate=1e-5,
        schedule="plateau",
        weight_decay=0.01,
        jitter=Jitter(brightness=0.25, contrast=0.25, saturation=0.25, hue_degrees=36),
    ),
    "mask2former": TileRecipe(
        window_px=1024,
        batch_size=16,
        px_per_pass=2 * 512**2,
        max_epochs=20,
        learning_rate=1e-4,
        schedule="polynomial",
        patience=None,
        weight_decay=0.05,
        decouples_decay=True,
        jitter=Jitter(contrast=0.2, saturation=0.2, hue_degrees=5),
        flips=True,
    ),
}
