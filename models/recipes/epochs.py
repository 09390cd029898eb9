"""The papers' training loop: epochs of tiles, each judged on the validation tiles."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...core.labels.crop import Crop, Turn
from ...core.labels.tiles import Tile, TileSet
from ...core.report.history import Checkpoint, History
from ...progress import Progress
from ..training.batch import Batch
from ..training.checks import require_finite
from ..training.hardware import Hardware
from ..training.resuming import SavedRun
from ..training.segmenter import Segmenter
from .catalogue import TileRecipe
from .validation import validate

_FEWEST_BATCHES = 5
_PLATEAU_EPOCHS, _PLATEAU_FACTOR = 5, 0.1
_POLYNOMIAL_POWER = 0.9
_MAX_GRADIENT_NORM = 10.0


@dataclass
class _Position:
    """Where a run has got to. `best` is the merit and the weights of the stage's best epoch."""

    step: int = 0
    stage: int = 0
    stage_step: int = 0
    flat_epochs: int = 0
    plateaus: int = 0
    best: tuple[tuple[float, ...], dict[str, Tensor]] | None = None
    best_iou: float | None = None
    losses: list[float] = field(default_factory=list)
    checkpoints: list[tuple[int, float, float | None]] = field(default_factory=list)


class TileTrainer:
    """Trains a network in a recipe's stages. Each starts from the best epoch of the last."""

    def __init__(
        self,
        network: Segmenter,
        loss_of: Callable[[Batch], Tensor],
        tiles: TileSet,
        recipe: TileRecipe,
        hardware: Hardware,
    ) -> None:
        self._network, self._loss_of, self._tiles = network, loss_of, tiles
        self._recipe, self._hardware, self._at = recipe, hardware, _Position()
        self._per_pass = max(recipe.px_per_pass // recipe.window_px**2, 1)
        hardware.take(network.train())
        self._optimiser = torch.optim.Adam(
            network.parameters(),
            weight_decay=recipe.weight_decay,
            decoupled_weight_decay=recipe.decouples_decay,
            fused=True,
        )

    def fit(self, most_steps: int | None, seed: int, state: Path, progress: Progress) -> History:
        """Train, going on from `state` if it exists. The stages share `most_steps` evenly."""
        saved = SavedRun(state, self._network, self._optimiser, self._tiles.crops.rng)
        self._at = at = _Position(**saved.resume(progress))
        count = len(self._recipe.negatives_per_positive)
        while at.stage < count:
            limit = most_steps and max((most_steps + count - 1 - at.stage) // count, 1)
            share = progress.stage(at.stage / count, (at.stage + 1) / count)
            self._run_stage(limit, seed, saved, share)
            if at.best:
                self._network.load_state_dict(at.best[1])
            self._optimiser.state.clear()
            at.stage, at.stage_step, at.flat_epochs, at.plateaus = at.stage + 1, 0, 0, 0
            at.best = None
        saved.save_if_due(vars(at))
        curve = [Checkpoint(*point) for point in at.checkpoints]
        return History(curve, len(self._tiles.validation), at.best_iou, chose_epoch=True)

    def _run_stage(self, limit: int | None, seed: int, saved: SavedRun, progress: Progress) -> None:
        at, recipe, size = self._at, self._recipe, self._recipe.batch_size

        def epoch(number: int) -> list[Tile]:
            rng = np.random.default_rng([seed, at.stage, number])
            negatives = recipe.negatives_per_positive[at.stage]
            return self._tiles.epoch(negatives, _FEWEST_BATCHES * size, rng)

        per_epoch = math.ceil(len(epoch(0)) / size)
        steps = min(per_epoch * recipe.max_epochs, limit or math.inf)
        progress.info(f"Stage {at.stage + 1}: up to {steps} steps, in epochs of {per_epoch}.")
        tiles = epoch(at.stage_step // per_epoch)
        while at.stage_step < steps and at.flat_epochs != recipe.patience:
            first = at.stage_step % per_epoch * size
            self._step(tiles[first : first + size], at.stage_step / steps, progress)
            if at.stage_step % per_epoch == 0 or at.stage_step == steps:
                self._end_epoch()
                tiles = epoch(at.stage_step // per_epoch)
            saved.save_if_due(vars(at))
            progress.update(at.stage_step / steps)

    def _step(self, tiles: Sequence[Tile], done: float, progress: Progress) -> None:
        at, recipe = self._at, self._recipe
        at.step, at.stage_step = at.step + 1, at.stage_step + 1
        rate = recipe.learning_rate * _PLATEAU_FACTOR**at.plateaus
        if recipe.schedule == "polynomial":
            rate *= (1 - done) ** _POLYNOMIAL_POWER
        self._optimiser.param_groups[0]["lr"] = rate
        crops = [crop for tile in tiles if (crop := self._varied(tile)).weights.any()]
        passes = partial(self._gradients, crops)
        total, self._per_pass = self._hardware.fitting(passes, self._per_pass, progress)
        norm = torch.nn.utils.clip_grad_norm_(self._network.parameters(), _MAX_GRADIENT_NORM)
        require_finite(norm, at.step)
        self._optimiser.step()
        at.losses.append(total)

    def _gradients(self, crops: Sequence[Crop], per_pass: int) -> float:
        """Work out a batch's gradients a few crops at a time, and return its loss."""
        self._optimiser.zero_grad()
        total = 0.0
        for first in range(0, len(crops), per_pass):
            part = crops[first : first + per_pass]
            loss = self._loss_of(self._hardware.batch(part)) * len(part) / len(crops)
            require_finite(loss, self._at.step)
            loss.backward()  # type: ignore[no-untyped-call]
            total += loss.item()
        return total

    def _varied(self, tile: Tile) -> Crop:
        crop, rng = self._tiles.read(tile), self._tiles.crops.rng
        if self._recipe.jitter:
            crop = crop._replace(pixels=self._recipe.jitter.apply(crop.pixels, rng))
        return (
            crop.turned(Turn.random(rng)._replace(transposes=False)) if self._recipe.flips else crop
        )

    def _end_epoch(self) -> None:
        at, is_by_loss = self._at, self._recipe.schedule == "plateau"
        mean_iou, dice = validate(self._network, self._tiles, self._hardware)
        require_finite(torch.tensor(dice), at.step)
        at.checkpoints.append((at.step, float(np.mean(at.losses)), mean_iou))
        at.losses.clear()
        # The soft score moves before any pixel changes class, so it breaks ties.
        merit = (dice,) if is_by_loss else (mean_iou, dice)
        if at.best is None or merit > at.best[0]:
            at.best = (merit, copy.deepcopy(self._network.state_dict()))
            at.best_iou, at.flat_epochs = mean_iou, 0
        else:
            at.flat_epochs += 1
            at.plateaus += is_by_loss and at.flat_epochs == _PLATEAU_EPOCHS
