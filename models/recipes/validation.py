"""What the validation tiles decide: the best epoch, and the threshold."""

import numpy as np
from torch import nn

from ...core.labels.tiles import TileSet
from ...core.results.metrics import Confusion
from ..training.checks import predictions
from ..training.hardware import Hardware

# The middle one first, because it wins a tie.
_THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7)


def validate(network: nn.Module, tiles: TileSet, hardware: Hardware) -> tuple[float, float]:
    """Return the mean IoU and the mean soft Dice score, over the classes that are labelled."""
    count = len(tiles.crops.legend)
    counts, hits, mapped = np.zeros((count, count + 1), int), np.zeros(count), np.zeros(count)
    for labels, found in predictions(network, map(tiles.read, tiles.validation), hardware):
        counts += Confusion.count(labels, found.argmax(axis=1), count).counts
        hits += np.bincount(labels, found[np.arange(len(labels)), labels], count)
        mapped += found.sum(axis=0)
    actual = counts.sum(axis=1)
    dice = (2 * hits / (mapped + actual + 1))[actual > 0].mean()
    return Confusion(counts).overall()["mean_iou"], float(dice)


def sweep_threshold(network: nn.Module, tiles: TileSet, hardware: Hardware) -> list[float]:
    """Return each class's threshold: the targets share one, and the background has the rest."""
    count = len(tiles.crops.legend)
    is_background = np.arange(count) == tiles.background
    choices = [np.where(is_background, 1 - value, value).round(1) for value in _THRESHOLDS]
    counts = np.zeros((len(choices), count, count + 1), int)
    for labels, found in predictions(network, map(tiles.read, tiles.validation), hardware):
        for own, thresholds in zip(counts, choices, strict=True):
            own += Confusion.count(labels, (found / thresholds).argmax(axis=1), count).counts
    scores = [Confusion(own).overall()["mean_iou"] for own in counts]
    return choices[np.argmax(scores)].tolist()
