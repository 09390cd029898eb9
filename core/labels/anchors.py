"""A thin sample of where each class is labelled, from which crops and blocks are drawn."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..geo.grid import Grid
from ..survey.normalisation import best_class
from .evidence import Evidence, ScoredAreas
from .from_survey import median_diagonal

ANCHOR_STRIDE = 4
_SCAN_CELLS = 512
_PER_CLASS_AND_TILE = 200
# Share of blocks to hold out, and the most of any class that they may take from training.
_HELD_SHARE = 0.12
_MAX_HELD_BLOCKS = 48
_MAX_CLASS_LOSS = 0.25


class Anchors(NamedTuple):
    """Points with a site, an (n, 2) pixel position, a class id and the pixels they stand for.

    Id 0 marks ground where a class was rejected. `weights` are the marks', without their sign.
    """

    sites: Array
    pixels: Array
    ids: Array
    areas_px: Array
    weights: Array


def find_anchors(
    sites: Sequence[tuple[Evidence, Grid]], ids: list[int], rng: np.random.Generator
) -> Anchors:
    """Scan each site's evidence on its grid, in cells of `ANCHOR_STRIDE` pixels."""
    parts: list[tuple[Array, ...]] = [
        (np.empty(0, int), np.empty((0, 2)), np.empty(0, int), np.empty(0), np.empty(0))
    ]
    for index, (evidence, grid) in enumerate(sites):
        found = list(_from_layers(evidence, grid.coarsened(ANCHOR_STRIDE), rng))
        if evidence.areas is not None:
            found.append(_from_areas(evidence.areas, grid, ids))
        parts += [(np.full(len(part[0]), index), *part) for part in found]
    return Anchors(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def hold_out_blocks(anchors: Anchors, side_px: int, rng: np.random.Generator) -> Array:
    """Choose (n, 3) site, column and row numbers of blocks to validate on.

    Whole blocks are held out, because neighbouring pixels are nearly copies. No class
    loses much of its ground to them, so a single small polygon is always trained on.
    """
    keys = np.column_stack([anchors.sites, anchors.pixels // side_px]).astype(int)
    blocks, block_of = np.unique(keys, axis=0, return_inverse=True)
    areas = np.zeros((len(blocks), anchors.ids.max() + 1))
    np.add.at(areas, (block_of.ravel(), anchors.ids), anchors.areas_px)
    total, held_area = areas.sum(axis=0), np.zeros(areas.shape[1])
    held: list[int] = []
    for block in rng.permutation(len(blocks)):
        if held_area.sum() >= _HELD_SHARE * total.sum() or len(held) == _MAX_HELD_BLOCKS:
            break
        if (held_area + areas[block] <= _MAX_CLASS_LOSS * total).all():
            held.append(block)
            held_area += areas[block]
    return np.asarray(blocks[held])


def _from_layers(
    evidence: Evidence, cells: Grid, rng: np.random.Generator
) -> Iterator[tuple[Array, ...]]:
    for layer in evidence.layers:
        for window in layer.tiles(cells, _SCAN_CELLS):
            ids, weights = layer.marks(cells.part(window))
            marked = (ids > 0) & (weights != 0)
            ids = np.where(weights > 0, ids, 0)
            # A few sure marks among many weak ones must not be missed by the sample.
            weights = np.abs(weights)
            kinds = np.where(marked, 2 * ids.astype(int) + (weights == weights.max()), -1)
            for kind in np.unique(kinds[marked]):
                rows, cols = np.nonzero(kinds == kind)
                count = min(len(rows), _PER_CLASS_AND_TILE)
                chosen = rng.choice(len(rows), count, replace=False)
                pixels = (np.column_stack([cols, rows])[chosen] + window[:2] + 0.5) * ANCHOR_STRIDE
                yield (
                    pixels,
                    np.full(count, kind // 2),
                    np.full(count, len(rows) / count * ANCHOR_STRIDE**2),
                    weights[rows[chosen], cols[chosen]],
                )


def _from_areas(areas: ScoredAreas, grid: Grid, ids: list[int]) -> tuple[Array, ...]:
    corners = grid.to_pixels(areas.corners, grid.crs)
    centres = corners.mean(axis=1)
    # Footprints overlap, so those in one footprint-sized cell share its area.
    side_px = median_diagonal(corners) / np.sqrt(2)
    _, cell, sharing = np.unique(
        centres // side_px @ [1, 1j], return_inverse=True, return_counts=True
    )
    return centres, best_class(areas.scores, ids), side_px**2 / sharing[cell], np.ones(len(cell))
