"""Simplify a map's patches a strip at a time, so that neighbours still share their borders."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Array, distinct_pairs
from ..geo.grid import Grid
from ..parallel import THREADS, in_order
from ..raster.dataset import RasterFile
from .numbering import joined
from .outlines import trace
from .runs import Strip


class Pieces(NamedTuple):
    """Polygons in pixels, their classes, and the (n, 2) sum and count of the values in each."""

    polygons: Array
    ids: Array
    sums: Array

    def take(self, rows: Array) -> Pieces:
        """Keep some rows."""
        return Pieces._make(own[rows] for own in self)


def simplified(
    grid: Grid, strips: Iterable[Strip], values: RasterFile | None, tolerance_px: float
) -> Iterator[Pieces]:
    """Yield whole patches as they end. Until then their pieces wait, already simplified."""
    waiting = Pieces(np.empty(0, object), np.empty(0, np.int32), np.empty((0, 2)))
    links, above = np.empty((2, 0), int), np.full(grid.width, -1)
    summed = ((strip, strip.sums(values)) for strip in strips)
    for new, top, bottom in in_order(partial(_of_strip, grid, tolerance_px), summed, THREADS):
        count = len(waiting.ids)
        pieces = Pieces._make(map(np.concatenate, zip(waiting, new, strict=True)))
        if not len(pieces.ids):
            yield pieces
            continue
        meet = (above >= 0) & (top >= 0)
        links = np.concatenate([links, distinct_pairs(above[meet], count + top[meet])], axis=1)
        patch_of = joined(pieces.ids, links)[0]
        stays = np.isin(patch_of, patch_of[count + bottom[bottom >= 0]])
        yield _whole(pieces.take(~stays), patch_of[~stays])
        row_of = stays.cumsum() - 1
        waiting, links = pieces.take(stays), row_of[links[:, stays[links].all(axis=0)]]
        above = np.where(bottom >= 0, row_of[count + bottom], -1)


def _of_strip(
    grid: Grid, tolerance_px: float, summed: tuple[Strip, Array]
) -> tuple[Pieces, Array, Array]:
    """Return the pieces, and which lies at each pixel of the first and last rows, or -1."""
    (window, runs), sums = summed
    top, bottom = window.row, window.row + window.height
    polygons, patches = trace(runs, runs.patch_ids > 0, top)
    # A neighbour on each side pins the corners there, so that the strips still fit together.
    frame = [shapely.box(0, row, grid.width, row + 1) for row in (top - 1, bottom)]
    frame += [shapely.box(col, top, col + 1, bottom) for col in (-1, grid.width)]
    polygons = np.append(polygons, frame)
    if len(patches):
        # Neighbours must share every vertex, also where a third patch meets a straight edge.
        stepped = shapely.transform(shapely.segmentize(polygons, 1), np.rint)
        polygons = shapely.coverage_simplify(stepped, tolerance_px)
    piece_of = np.full(len(runs.patch_ids), -1)
    piece_of[patches] = np.arange(len(patches))
    totals = np.column_stack([np.bincount(runs.patches, own) for own in sums])[patches]
    pieces = Pieces(polygons[: len(patches)], runs.patch_ids[patches], totals)
    last = piece_of[runs.patches_along(-1)] if bottom < grid.height else np.full(grid.width, -1)
    return pieces, piece_of[runs.patches_along(0)], last


def _whole(pieces: Pieces, patch_of: Array) -> Pieces:
    _, firsts, patch, counts = np.unique(patch_of, True, True, True)
    polygons, order, ends = pieces.polygons[firsts], np.argsort(patch), counts.cumsum()
    for own in np.flatnonzero(counts > 1):
        polygons[own] = _united(pieces.polygons[order[ends[own] - counts[own] : ends[own]]])
    sums = np.column_stack([np.bincount(patch, own) for own in pieces.sums.T])
    return Pieces(polygons, pieces.ids[firsts], sums)


def _united(parts: Array) -> shapely.Geometry:
    """Join shells alone: a sea's holes would make that far slower, and no cut touches them."""
    rings, owner = shapely.get_rings(parts, return_index=True)
    is_shell = np.diff(owner, prepend=-1) > 0
    shell, *gaps = shapely.get_rings(shapely.union_all(shapely.polygons(rings[is_shell])))
    return shapely.polygons(shell, [*gaps, *rings[~is_shell]] or None)
