"""Fill nodata with the mirror image of the pixels beside it.

A network maps the edge of a constant fill as a habitat. Mirrored ground has no such edge.
"""

from collections.abc import Iterator

import numpy as np

from ..arrays import Array
from ..geo.grid import Window

FILL_DISTANCE_PX = 32
# A pixel is filled from one that is up to twice the fill distance away.
CONTEXT_PX = 2 * FILL_DISTANCE_PX
_BLOCK_PX = 128


def mirror_into_nodata(pixels: Array, valid: Array, window: Window) -> None:
    """Fill the nodata of (bands, rows, cols) `pixels` within `window`, in place.

    A filled value depends only on the pixels within `CONTEXT_PX` of it.
    """
    from scipy import ndimage  # Imagery without nodata does not need to load SciPy.

    for block, context in _find_edge_blocks(valid, window):
        nearest = ndimage.distance_transform_edt(
            ~valid[context.slices], return_distances=False, return_indices=True
        )
        targets = np.array(np.nonzero(~valid[block.slices]))
        nearest = nearest[:, *block.within(context).slices][:, *targets]
        targets += np.vstack([block.row, block.col])
        offsets = nearest + np.vstack([context.row, context.col]) - targets
        distances = np.hypot(*offsets)
        is_near = distances <= FILL_DISTANCE_PX
        targets, offsets = targets[:, is_near], offsets[:, is_near]
        # The mirror axis is the nearest pixel's outer edge, not its centre.
        mirrored = targets + np.rint(offsets * (2 - 1 / distances[is_near])).astype(int)
        mirrored = mirrored.clip(0, np.array(valid.shape)[:, None] - 1)
        sources = np.where(valid[*mirrored], mirrored, targets + offsets)
        pixels[:, *targets] = pixels[:, *sources]


def _find_edge_blocks(valid: Array, window: Window) -> Iterator[tuple[Window, Window]]:
    """Yield each block with nodata near data, and the window that holds its nearest data."""
    whole = Window(0, 0, *valid.shape[::-1])
    for block in window.tiles(_BLOCK_PX):
        context = block.grown(FILL_DISTANCE_PX).clipped(whole)
        if not valid[block.slices].all() and valid[context.slices].any():
            yield block, context
