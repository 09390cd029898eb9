"""The chance that a class is in a tile: one minus the chance that each of its frames missed it."""

from dataclasses import dataclass

import numpy as np

from ...progress import Progress
from ..arrays import Array
from .clipping import areas
from .coverage import Coverage
from .membership import Membership


@dataclass(frozen=True)
class TileLabels:
    """Numbered tiles, and their (tiles, classes) labels: NaN where no frame scores the class."""

    tiles: Array
    values: Array
    n_frames: Array
    weight: Array  # Its frames' total, which no label of the tile can exceed.
    coverage: Array

    def take(self, rows: Array) -> TileLabels:
        """Keep some tiles."""
        return TileLabels(*(column[rows] for column in vars(self).values()))


def aggregate(
    membership: Membership, tiles: Array, scores: Array, weighted: bool, progress: Progress
) -> TileLabels:
    """Label the candidate tiles from (frames, classes) scores.

    If `weighted`, a score is first scaled by the share of its footprint that is in the tile.
    """
    # In single precision, a dozen confident frames would round a label to 1.
    absence = np.ones((len(tiles), scores.shape[1]))
    is_scored = np.zeros(absence.shape, bool)
    n_frames, coverage = np.zeros(len(tiles), np.int32), Coverage(membership, tiles)
    weight, footprint_areas = np.zeros(len(tiles)), areas(membership.corners)
    summing = progress.stage(0, 0.5)
    for pairs in membership.pairs():
        slots = tiles.searchsorted(pairs.tiles)
        coverage.add(pairs, slots)
        weights = pairs.seen / footprint_areas[pairs.frames] if weighted else np.ones(len(slots))
        order = slots.argsort()
        own, starts, counts = np.unique(slots[order], return_index=True, return_counts=True)
        chances = scores[pairs.frames[order]] * np.minimum(weights[order, None], 1)
        n_frames[own] += counts
        weight[own] += np.add.reduceat(weights[order], starts)
        is_scored[own] |= np.logical_or.reduceat(~np.isnan(chances), starts)
        absence[own] *= np.multiply.reduceat(np.fmin(1 - chances, 1), starts)
        summing.update(pairs.frames.max(initial=0) / len(scores))
    absence[~is_scored] = np.nan
    return TileLabels(tiles, 1 - absence, n_frames, weight, coverage.shares(progress.stage(0.5, 1)))
