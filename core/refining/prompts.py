"""The points, box and soft mask that SAMRefiner digs out of a rough mask.

Masks are `MASK_PX` cells square, and positions are in the chip's pixels.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..arrays import Array
from ..geo.grid import Window
from ..outlining.outliner import CELL_PX, Prompt

_STRENGTH, _STRENGTH_IN_GROWN_BOX = 30, 1
_NARROWNESS = 4
_SIMILAR_COSINE = 0.5
_GROWTH_SHARE, _MOST_GROWTH_CELLS = 0.1, 10 / CELL_PX


class MaskPrompt(NamedTuple):
    """Points and a box, and logits that say where the object is thought to be."""

    prompt: Prompt
    logits: Array


def excavate(mask: Array, similar: Array | None = None, box_margin: float = 0) -> MaskPrompt:
    """Return the prompts for a mask that is not empty.

    A side of the box moves out if over `box_margin` of the strip beyond it is `similar`.
    """
    rows, cols = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
    box = Window(cols[0], rows[0], cols[-1] + 1 - cols[0], rows[-1] + 1 - rows[0])
    near = box.grown(1).clipped(Window(0, 0, *mask.shape[::-1]))
    inside = mask[near.slices]
    # The chip's edge is not background, unless there is no other.
    depth = _depth(inside) if not inside.all() else _depth(np.pad(inside, 1))[1:-1, 1:-1]
    outside = _depth(~mask[box.slices])
    excluded = _highest(outside, box) if outside.any() else np.empty((0, 2))

    tight = np.array([box[:2], np.add(box[:2], box[2:])], float)
    corners = tight if similar is None else _stretched(tight, similar, box_margin)
    strength = _STRENGTH if (corners == tight).all() else _STRENGTH_IN_GROWN_BOX
    spread = max(np.count_nonzero(inside) / _NARROWNESS, 1)
    logits = np.full(mask.shape, -strength, np.float32)
    logits[near.slices][inside] = strength * np.exp(-((depth[inside] - depth.max()) ** 2) / spread)
    return MaskPrompt(Prompt(_highest(depth, near), excluded, corners * CELL_PX), logits)


def similar_cells(embedding: Array, mask: Array) -> Array:
    """Tell which cells resemble a mask's mean in SAM's (channels, n, n) embedding."""
    side = embedding.shape[-1]
    factor = len(mask) // side
    weights = mask.reshape(side, factor, side, factor).mean(axis=(1, 3), dtype=np.float32)
    mean = np.tensordot(embedding, weights)
    lengths = np.linalg.norm(embedding, axis=0) * np.linalg.norm(mean)
    cosine = np.tensordot(mean, embedding, 1) / np.maximum(lengths, 1e-12)
    return ndimage.zoom(cosine, factor, order=1, mode="nearest", grid_mode=True) > _SIMILAR_COSINE


def _stretched(corners: Array, similar: Array, margin: float) -> Array:
    """Return the elastic box."""
    steps = np.minimum(_GROWTH_SHARE * np.ptp(corners, axis=0), _MOST_GROWTH_CELLS)
    stretched = corners.copy()
    for end, axis in np.ndindex(2, 2):
        moved = corners[end, axis] + (2 * end - 1) * steps[axis]
        strip = corners.copy()
        strip[:, axis] = sorted([corners[end, axis], moved])
        (left, top), (right, bottom) = np.floor(strip[0]).astype(int), np.ceil(strip[1]).astype(int)
        if 0 <= moved <= len(similar) and similar[top:bottom, left:right].mean() > margin:
            stretched[end, axis] = moved
    return stretched


def _depth(mask: Array) -> Array:
    return np.asarray(ndimage.distance_transform_edt(mask))


def _highest(values: Array, window: Window) -> Array:
    row, col = np.unravel_index(values.argmax(), values.shape)
    return (np.array([[col + window.col, row + window.row]]) + 0.5) * CELL_PX
