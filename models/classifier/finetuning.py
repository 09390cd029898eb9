"""Training the backbone too, from a head that was fitted to its frozen features."""

import copy
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...core.arrays import Array
from ...core.classification.augmentation import augmented
from ...core.classification.examples import SINGLE_LABEL, Examples
from ...core.classification.view import View
from ...core.parallel import in_order
from ...core.raster.imagery import as_unit
from ...errors import UserError
from ...progress import Progress
from ..training.hardware import Hardware
from .dinov2 import Backbone
from .fitting import Lesson, sampled_batches
from .heads import losses, pooled, probabilities

_BACKBONE_RATE, _HEAD_RATE = 1e-5, 1e-4
_BATCH = 16
# The rate falls tenfold after this share of the epochs: three of five.
_SLOW_FROM = 0.6


class _Tuned(NamedTuple):
    """One fold's best epoch: its validation loss and scores, and the weights that gave them."""

    loss: float
    scores: Array
    backbone: Backbone
    head: nn.Module


class FineTuning:
    """Fine-tunes a stored backbone, once for each fold."""

    def __init__(
        self, folder: Path, examples: Examples, lesson: Lesson, view: View, level: str, epochs: int
    ) -> None:
        self._folder, self._examples, self._lesson = folder, examples, lesson
        self._view, self._level, self._epochs = view, level, epochs
        self._hardware = Hardware.best()
        self._per_pass = _BATCH

    def best_of(
        self, heads: list[nn.Module], folds: list[Array], export: Path, progress: Progress
    ) -> tuple[nn.Module, Array]:
        """Export the backbone of the best fold. Return its head, and every fold's scores."""
        scores, best = np.full(self._lesson.targets.shape, np.nan), None
        for head, fold, share in zip(heads, folds, progress.shares(len(folds)), strict=True):
            tuned = self._run(head, fold, share)
            scores[fold] = tuned.scores
            best = tuned if best is None or tuned.loss < best.loss else best
        assert best is not None  # nosec B101  # For the type checker; there is always a fold.
        export.write_bytes(best.backbone.to_onnx())
        return best.head, scores

    def _run(self, head: nn.Module, fold: Array, progress: Progress) -> _Tuned:
        """Return the epoch that does best on a fold, which may be the frozen start."""
        device, validation = self._hardware.device, self._lesson.take(fold)
        progress.info(f"Fine-tuning on {self._hardware.description}, for {self._epochs} epochs.")
        backbone, head = Backbone(self._folder).to(device), copy.deepcopy(head).to(device)
        parts = nn.ModuleList([backbone, head])
        rates = zip(parts, (_BACKBONE_RATE, _HEAD_RATE), strict=True)
        optimiser = torch.optim.AdamW([{"params": p.parameters(), "lr": r} for p, r in rates])
        schedule = torch.optim.lr_scheduler.MultiStepLR(
            optimiser, [max(round(_SLOW_FROM * self._epochs), 1)]
        )
        best_epoch, best_logits, best_weights = 0, self._validate(parts, fold), _copied(parts)
        for epoch in range(1, self._epochs + 1):
            share = progress.stage((epoch - 1) / self._epochs, epoch / self._epochs)
            self._train(parts, optimiser, np.flatnonzero(~fold), share)
            schedule.step()
            logits = self._validate(parts, fold)
            if not logits.isfinite().all():
                raise UserError(f"Fine-tuning diverged in epoch {epoch}. Try another SEED.")
            if validation.loss(logits) < validation.loss(best_logits):
                best_epoch, best_logits, best_weights = epoch, logits, _copied(parts)
        if not best_epoch:
            progress.warn("No epoch of fine-tuning beat the frozen backbone on a validation fold.")
        parts.cpu().load_state_dict(best_weights)
        scores = probabilities(best_logits, validation.task).numpy()
        return _Tuned(validation.loss(best_logits), scores, backbone, head)

    def _train(
        self,
        parts: nn.ModuleList,
        optimiser: torch.optim.Optimizer,
        rows: Array,
        progress: Progress,
    ) -> None:
        parts.train()
        lesson = self._lesson
        batches = rows[sampled_batches(lesson.weights[rows], _BATCH, fewest=2).numpy()]
        seeds = torch.randint(2**31, (len(batches),)).tolist()
        loaded = in_order(lambda job: self._pixels(*job), zip(batches, seeds, strict=True), 2)
        for batch, pixels in zip(progress.track(list(batches)), loaded, strict=True):
            passes = partial(self._gradients, parts, pixels, lesson.targets[batch])
            _, self._per_pass = self._hardware.fitting(passes, self._per_pass, progress)
            optimiser.step()

    def _gradients(
        self, parts: nn.ModuleList, pixels: Array, targets: Tensor, per_pass: int
    ) -> None:
        parts.zero_grad()
        for own in (slice(first, first + per_pass) for first in range(0, len(pixels), per_pass)):
            each = losses(self._logits(parts, pixels[own]), targets[own], self._lesson.task)
            (each.mean() * len(pixels[own]) / len(pixels)).backward()  # type: ignore[no-untyped-call]

    @torch.no_grad()
    def _validate(self, parts: nn.ModuleList, fold: Array) -> Tensor:
        parts.eval()
        rows = np.flatnonzero(fold)
        batches = np.array_split(rows, range(_BATCH, len(rows), _BATCH))
        return torch.cat([self._logits(parts, p) for p in in_order(self._pixels, batches, 2)])

    def _logits(self, parts: nn.ModuleList, pixels: Array) -> Tensor:
        (backbone, head), device = parts, self._hardware.device
        with torch.autocast(device.type, torch.bfloat16, enabled=self._hardware.bfloat16):
            tokens = backbone(torch.from_numpy(pixels).to(device))
        return head(pooled(tokens.float())).cpu()

    def _pixels(self, rows: Array, seed: int | None = None) -> Array:
        """Stack pictures, varied if there is a seed."""
        level, rng = "none" if seed is None else self._level, np.random.default_rng(seed)
        keep_whole, sources = self._lesson.task != SINGLE_LABEL, self._examples.sources
        pictures = [augmented(sources[row], self._view, level, keep_whole, rng) for row in rows]
        return as_unit(np.stack(pictures))


def _copied(module: nn.Module) -> dict[str, Tensor]:
    return {name: tensor.to("cpu", copy=True) for name, tensor in module.state_dict().items()}
