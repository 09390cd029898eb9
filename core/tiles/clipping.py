"""Areas of many quadrilaterals, and of their parts in a square, with no geometry objects."""

import numpy as np

from ..arrays import Array


def areas(corners: Array) -> Array:
    """Return the areas of (n, 4, 2) quadrilaterals."""
    first, second = (corners[:, 2:] - corners[:, :2]).transpose(1, 2, 0)
    return np.abs(first[0] * second[1] - first[1] * second[0]) / 2


def areas_in_unit_square(corners: Array) -> Array:
    """Return the area of each of (n, 4, 2) quadrilaterals that lies between (0, 0) and (1, 1).

    It is the sum of the signed areas of the square that lie under each side.
    """
    x, y = np.ascontiguousarray(corners.T)
    run, rise = np.roll(x, -1, 0) - x, np.roll(y, -1, 0) - y
    left = x.clip(0, 1)
    right = np.roll(left, -1, 0)
    # Clipping the fractions keeps a side that is all but upright from overflowing.
    safe_run = np.where(np.abs(run) > 1e-100, run, 1)
    start, end = (y + rise * ((edge - x) / safe_run).clip(0, 1) for edge in (left, right))
    return np.abs(((right - left) * _mean_height(start, end)).sum(axis=0))


def _mean_height(start: Array, end: Array) -> Array:
    """Return the mean of a straight line between two heights, once it is held within 0 to 1."""
    first, last = start.clip(0, 1), end.clip(0, 1)
    within = (last - first) * (last + first) / 2
    above = np.maximum(end, 1) - np.maximum(start, 1)
    return np.divide(within + above, end - start, out=first, where=end != start)
