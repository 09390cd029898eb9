"""Bring a network's coarse class probabilities to the pixels of the image."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..geo.grid import Window

# Blocks of this size stay in the processor's cache between passes, and hold few classes.
_BLOCK_PX = (512, 160)


class Upsampled(NamedTuple):
    """Each pixel's winning class id, its probability, and all classes' if asked for."""

    winner: Array
    confidence: Array | None
    probabilities: Array | None


def upsample(
    coarse: Array,
    ids: list[int],
    cols: Array,
    rows: Array,
    *,
    confidence: bool,
    probabilities: bool,
    thresholds: Sequence[float] = (),
) -> Upsampled:
    """Interpolate (classes, rows, cols) values bilinearly, and find the largest at each pixel.

    `ids` are the classes', in rising order; ties go to the lowest. `cols` and `rows` say
    where the pixels' centres lie, in cells from the corner of `coarse`. With `thresholds`, the
    class that is the most times over its own wins.
    """
    shape = (len(rows), len(cols))
    if thresholds:
        scaled = coarse / np.array(thresholds, np.float32)[:, None, None]
        found = upsample(
            scaled, ids, cols, rows, confidence=confidence, probabilities=probabilities
        )
        return _scaled_back(found, ids, np.array(thresholds, np.float32))
    result = Upsampled(
        np.zeros(shape, np.uint8),
        np.empty(shape, np.float32) if confidence else None,
        np.empty((len(coarse), *shape), np.float32) if probabilities else None,
    )
    for block in Window(0, 0, len(cols), len(rows)).tiles(*_BLOCK_PX):
        at_rows, at_cols = block.slices
        cell_rows, top, bottom, down = _neighbours(rows[at_rows], coarse.shape[1])
        cell_cols, left, right, across = _neighbours(cols[at_cols], coarse.shape[2])
        cells = coarse[:, cell_rows, cell_cols]
        best = np.full((block.height, block.width), -1, np.float32)
        winner = np.zeros(best.shape, np.uint8)
        for channel in range(len(cells)) if probabilities else _contenders(cells):
            wide = _blend(cells[channel], left, right, across, axis=1)
            values = _blend(wide, top, bottom, down[:, None], axis=0)
            # Ids come in rising order, so the maximum picks the latest to lead.
            np.maximum(winner, (values > best).view(np.uint8) * np.uint8(ids[channel]), out=winner)
            np.maximum(best, values, out=best)
            if result.probabilities is not None:
                result.probabilities[channel, at_rows, at_cols] = values
        result.winner[block.slices] = winner
        if result.confidence is not None:
            result.confidence[block.slices] = best
    return result


def bilinear(coarse: Array, cols: Array, rows: Array) -> Array:
    """Interpolate (planes, rows, cols) values at positions like those that `upsample` takes."""
    cell_rows, top, bottom, down = _neighbours(rows, coarse.shape[1])
    cell_cols, left, right, across = _neighbours(cols, coarse.shape[2])
    wide = _blend(coarse[:, cell_rows, cell_cols], left, right, across, axis=2)
    return _blend(wide, top, bottom, down[:, None], axis=1)


def _scaled_back(found: Upsampled, ids: list[int], thresholds: Array) -> Upsampled:
    if found.confidence is not None:
        found.confidence[:] *= thresholds[np.searchsorted(ids, found.winner)]
    if found.probabilities is not None:
        found.probabilities[:] *= thresholds[:, None, None]
    return found


def _contenders(cells: Array) -> list[int]:
    """List the channels that could win here: a winner holds at least an equal share."""
    floor = 0.99 * cells.sum(axis=0).min() / len(cells)
    return list(np.flatnonzero(cells.max(axis=(1, 2)) >= floor))


def _neighbours(positions: Array, length: int) -> tuple[slice, Array, Array, Array]:
    """Return the cells that rising positions need, each one's two among them, and weights."""
    clamped = np.clip(positions - 0.5, 0, length - 1)
    before = clamped.astype(np.intp)
    after, weight = np.minimum(before + 1, length - 1), (clamped - before).astype(np.float32)
    return slice(before[0], after[-1] + 1), before - before[0], after - before[0], weight


def _blend(values: Array, before: Array, after: Array, weight: Array, axis: int) -> Array:
    near, far = values.take(before, axis), values.take(after, axis)
    far -= near
    far *= weight
    far += near
    return far
