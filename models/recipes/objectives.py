"""The papers' losses, for [N, classes, H, W] logits. Cells of weight 0 play no part."""

import torch
from torch import Tensor
from torch.nn import functional

from ..training.batch import Batch

_CROSS_ENTROPY_SHARE, _FOCAL_SHARE, _TVERSKY_SHARE = 0.4, 0.2, 0.4
_FOCUS = 2
_FALSE_ALARM_COST, _MISS_COST = 0.6, 0.4
_DICE_SMOOTHING = 1e-5


def composite_loss(logits: Tensor, batch: Batch, targets: list[int]) -> Tensor:
    """Return Tiny U-Net's loss for the `targets` channels. With two classes it is binary."""
    weights = batch.weights
    surprise = functional.cross_entropy(logits, batch.labels.clamp(min=0), reduction="none")
    focal = (1 - torch.exp(-surprise)) ** _FOCUS * surprise
    per_cell = _CROSS_ENTROPY_SHARE * surprise + _FOCAL_SHARE * focal
    hits, mapped, actual = (part.sum(dim=0)[targets] for part in _overlaps(logits, batch))
    errors = _FALSE_ALARM_COST * (mapped - hits) + _MISS_COST * (actual - hits)
    tversky = 1 - ((hits + 1) / (hits + errors + 1)).mean()
    return (per_cell * weights).sum() / weights.sum().clamp(min=1) + _TVERSKY_SHARE * tversky


def tile_dice_loss(logits: Tensor, batch: Batch, class_weights: Tensor) -> Tensor:
    """Return 1 less the Dice score, averaged over tiles and, by their weights, over classes."""
    hits, mapped, actual = _overlaps(logits, batch)
    scores = (2 * hits + _DICE_SMOOTHING) / (mapped + actual + _DICE_SMOOTHING)
    return 1 - scores.mean(dim=0) @ (class_weights / class_weights.sum()).to(scores.device)


def _overlaps(logits: Tensor, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """Return how much of each tile and class is both mapped and labelled, mapped, and labelled."""
    probabilities, weights = logits.softmax(dim=1), batch.weights[:, None]
    truth = torch.zeros_like(probabilities).scatter_(1, batch.labels.clamp(min=0)[:, None], weights)
    hits, mapped = probabilities * truth, probabilities * weights
    return hits.sum(dim=(2, 3)), mapped.sum(dim=(2, 3)), truth.sum(dim=(2, 3))
