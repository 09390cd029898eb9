"""Build a paper's network, and train it as the paper does."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ...core.labels.tiles import TileSet
from ...progress import Progress
from ..pretrained import Start
from ..training.batch import Batch
from ..training.checks import warn_of_a_bad_model
from ..training.hardware import Hardware
from ..training.segmenter import Segmenter, Trained
from .catalogue import TileRecipe
from .epochs import TileTrainer
from .objectives import composite_loss, tile_dice_loss
from .unet import WIDTHS, UNet
from .validation import sweep_threshold


@dataclass(frozen=True)
class TilePlan:
    """One run of a recipe. `class_weights` are Dice's, by channel."""

    architecture: str
    recipe: TileRecipe
    class_weights: tuple[float, ...]
    most_steps: int | None
    seed: int


def fit_tiles(
    tiles: TileSet, start: Start | None, plan: TilePlan, state: Path, progress: Progress
) -> Trained:
    """Train from earlier weights, pretrained ones or none."""
    hardware, legend = Hardware.best(), tiles.crops.legend
    progress.info(f"Training {plan.architecture} on {hardware.description}.")
    torch.manual_seed(plan.seed)
    network, settings = _build(plan, start, tiles.crops.bands, len(legend))
    if start and start.card:
        network.load_earlier(start.weights, start.card.classes, legend)
    trainer = TileTrainer(
        network, _loss(network, tiles, plan, hardware), tiles, plan.recipe, hardware
    )
    history = trainer.fit(plan.most_steps, plan.seed, state, progress)
    thresholds = {}
    if plan.recipe.sweeps_threshold:
        values = sweep_threshold(network, tiles, hardware)
        thresholds = dict(zip(legend.names, values, strict=True))
        progress.info(f"Validation chose the threshold {values[tiles.targets[0]]}.")
    warn_of_a_bad_model(network, tiles.crops, hardware, progress)
    return Trained(network.cpu().eval(), settings, history, thresholds)


def _build(
    plan: TilePlan, start: Start | None, bands: int, classes: int
) -> tuple[Segmenter, dict[str, Any]]:
    if plan.architecture in WIDTHS:
        return UNet(plan.architecture, bands, classes, plan.recipe.scales_each_tile), {}
    from .attention import Mask2Former, SegFormer  # transformers takes seconds to load.

    kind = SegFormer if plan.architecture == "segformer" else Mask2Former
    if start is None or start.card:
        settings = start.card.origin["network"] if start and start.card else {}
        return kind(settings, bands, classes), settings
    settings = kind.settings_in(start.weights)
    network = kind(settings, bands, classes)
    network.load_pretrained(start.weights)
    return network, settings


def _loss(
    network: Any, tiles: TileSet, plan: TilePlan, hardware: Hardware
) -> Callable[[Batch], Tensor]:
    if plan.architecture in WIDTHS:
        return lambda batch: composite_loss(hardware.logits(network, batch), batch, tiles.targets)
    if plan.architecture == "segformer":
        weights = torch.tensor(plan.class_weights)
        return lambda batch: tile_dice_loss(hardware.logits(network, batch), batch, weights)

    def matching_loss(batch: Batch) -> Tensor:
        with hardware.autocast():
            queries = network.queries(batch.pixels.to(hardware.device))
        # Matching cannot be done on NaN, so that goes back as the loss.
        drawn = queries[-1]["masks_queries_logits"]
        return network.matching_loss(queries, batch) if drawn.isfinite().all() else drawn.sum()

    return matching_loss
