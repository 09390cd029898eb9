"""Go down a map of any size, handing over its patches as they end.

Only the runs of unfinished patches are kept. A sea of sand can span a whole lagoon, with more
corners than a GIS could draw, so when those runs grow too many the largest patches are cut off.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..geo.grid import Grid
from ..raster.dataset import RasterFile
from .runs import Runs, Strip

BATCH_RUNS, MOST_OPEN_RUNS = 500_000, 500_000
# Starts, ids and sums.
_Part = tuple[Array, Array, Array]


class Batch(NamedTuple):
    """Runs from the top of a map, which of their patches to hand over, and which of those are cut.

    `sums` are each run's sum and count of the values beside the map.
    """

    runs: Runs
    is_handed: Array
    is_cut: Array
    sums: Array


def batches(grid: Grid, strips: Iterable[Strip], values: RasterFile | None) -> Iterator[Batch]:
    """Yield every mapped pixel once."""
    parts: list[_Part] = []
    new_runs = 0
    for strip in strips:
        parts.append((strip.starts, strip.runs.ids, strip.sums(values)))
        new_runs += len(strip.runs.ids)
        bottom = strip.window.row + strip.window.height
        if bottom == grid.height or new_runs >= BATCH_RUNS:
            new_runs = 0
            yield _take_finished(parts, replace(grid, height=bottom), bottom == grid.height)


def _take_finished(parts: list[_Part], grid: Grid, is_last: bool) -> Batch:
    """Return the parts as a batch, and leave in them only the patches that go on."""
    starts, ids, sums = (np.concatenate(own, axis=-1) for own in zip(*parts, strict=True))
    parts.clear()
    runs = Runs(grid, starts, ids)
    is_open = np.zeros(len(runs.patch_ids), bool)
    is_open[runs.patches_along(-1)] = not is_last
    is_open &= runs.patch_ids > 0
    is_cut = _too_large(np.bincount(runs.patches) * is_open)
    stays = is_open & ~is_cut
    kept = runs.relabelled(runs.patch_ids * stays)
    parts.append((kept.starts, kept.ids, sums[:, np.searchsorted(starts, kept.starts)]))
    return Batch(runs, (runs.patch_ids > 0) & ~stays, is_cut, sums)


def _too_large(run_counts: Array) -> Array:
    order = np.argsort(run_counts, kind="stable")
    is_cut = np.zeros(len(order), bool)
    is_cut[order] = run_counts[order].cumsum() > MOST_OPEN_RUNS
    return is_cut


class Seams:
    """Finds which of the polygons that were handed over are pieces of one patch."""

    def __init__(self) -> None:
        # By the row below a cut: the classes that were cut, and the polygons above and below.
        self._rows: dict[int, tuple[Array, Array]] = {}

    def note(self, batch: Batch, polygon_of: Array) -> Array:
        """Take each patch's polygon number, or -1. Return the numbers of those that are pieces."""
        runs, found = batch.runs, [polygon_of[batch.is_cut]]
        width, height = runs.grid.width, runs.grid.height
        if batch.is_cut.any():
            last = runs.patches_along(-1)
            cut_ids = (runs.patch_ids * batch.is_cut)[last]
            self._rows[height] = cut_ids, np.stack([polygon_of[last], np.full(width, -1)])
        for row, (cut_ids, polygons) in self._rows.items():
            if row < height:
                below = runs.patches_along(row)
                joins = (runs.patch_ids[below] == cut_ids) & (polygon_of[below] >= 0)
                polygons[1, joins] = polygon_of[below[joins]]
                found.append(polygons[1, joins])
        return np.unique(np.concatenate(found))

    def links(self) -> Array:
        """Return (2, n) pairs of polygons that belong together."""
        pairs = [own[:, own[1] >= 0] for _, own in self._rows.values()]
        return np.concatenate([np.empty((2, 0), int), *pairs], axis=1)
