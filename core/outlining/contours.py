"""From SAM's coarse mask logits to a smooth, valid polygon."""

import contourpy
import numpy as np
import shapely
from scipy import ndimage

from ..arrays import Array
from ..geo.grid import Window

# As shares of the largest piece. Smaller holes and stray pieces are SAM's noise.
_SMALLEST_HOLE, _SMALLEST_PIECE = 0.03, 0.2
# However wide a stretch of sand is, a hole this large in it is something else.
_ALWAYS_A_HOLE_CELLS = 12
_TOLERANCE_CELLS = 0.08


def main_pieces(mask: Array, clicks: Array) -> Array:
    """Keep the pieces of a mask under (n, 2) clicks or, if there are none, the large ones."""
    numbers, count = ndimage.label(mask)
    if count < 2:
        return mask
    cols, rows = clicks.astype(int).clip(0, len(mask) - 1).T
    kept = np.zeros(count + 1, bool)
    kept[numbers[rows, cols]] = True
    if not kept[1:].any():
        areas = np.bincount(numbers[mask])
        kept = areas >= areas.max() * (1 if len(clicks) else _SMALLEST_PIECE)
    kept[0] = False
    return kept[numbers]


def extremes(mask: Array) -> Array:
    """Return the first and the last column and row that a mask has cells in."""
    rows, cols = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return np.array([[cols[0], rows[0]], [cols[-1], rows[-1]]])


def contour(logits: Array, mask: Array) -> shapely.Geometry:
    """Trace a mask where its logits cross zero, between cells. The result is in cells."""
    if not mask.any():
        return shapely.Polygon()
    window = Window.around(extremes(mask)).grown(1).clipped(Window(0, 0, *mask.shape))
    sizes = np.abs(logits[window.slices]) + 1e-3
    # Mirrored with the other sign, a mask that reaches the border closes exactly on it.
    values = np.pad(sizes, 1, "edge") * np.where(np.pad(mask[window.slices], 1), 1, -1)
    tracer = contourpy.contour_generator(z=values, fill_type="OuterOffset")
    pieces = [
        np.split(points + window[:2] - 0.5, offsets[1:-1])
        for points, offsets in zip(*tracer.filled(0, np.inf), strict=True)
    ]
    smallest_hole = min(_SMALLEST_HOLE * np.count_nonzero(mask), _ALWAYS_A_HOLE_CELLS)
    polygons = [
        shapely.Polygon(shell, [h for h in holes if shapely.Polygon(h).area >= smallest_hole])
        for shell, *holes in pieces
    ]
    valid = shapely.make_valid(polygons, method="structure", keep_collapsed=False)
    return shapely.simplify(shapely.union_all(valid), _TOLERANCE_CELLS)
