"""Trace the outlines of patches from their runs, all at once.

Each run has a left side, walked downwards, and a right side, walked upwards. Which
side comes next depends only on the runs of the same patch in the adjoining row.
"""

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from ..arrays import Array
from .runs import Runs


def trace(runs: Runs, chosen: Array, top: int = 0) -> tuple[Array, Array]:
    """Return the chosen patches as valid polygons, and their numbers.

    Coordinates are in the pixels of a map, at whose row `top` the runs begin.
    """
    is_traced = chosen[runs.patches]
    mapped = np.flatnonzero(is_traced)
    if not len(mapped):
        return np.empty(0, object), np.empty(0, int)
    patches = runs.patches[mapped]
    sides, ring_starts = _in_ring_order(_next_sides(runs, is_traced, mapped), patches.repeat(2))
    run, is_right = mapped[sides // 2], sides % 2
    row, left = np.divmod(runs.starts[run] + top * runs.grid.width, runs.grid.width)
    col = left + is_right * (runs.ends[run] - runs.starts[run])

    # Sides that carry straight on make one edge, which needs only its two ends.
    opens = np.append(True, (col[1:] != col[:-1]) | (is_right[1:] != is_right[:-1]))
    opens[ring_starts] = True
    first = np.flatnonzero(opens)
    last = np.append(first[1:], len(sides)) - 1
    corners = np.column_stack(
        [col[first], row[first] + is_right[first], col[last], row[last] + 1 - is_right[last]]
    )
    ring = np.searchsorted(ring_starts, first, "right") - 1
    rings = shapely.linearrings(corners.reshape(-1, 2).astype(float), indices=ring.repeat(2))
    numbers, polygon = np.unique(patches[sides[ring_starts] // 2], return_inverse=True)
    return shapely.polygons(rings, indices=polygon), numbers


def _next_sides(runs: Runs, is_traced: Array, mapped: Array) -> Array:
    """Return the side that follows each. The nth mapped run has sides 2n, left, and 2n + 1."""
    links = np.flatnonzero(is_traced[runs.stacked[0]])
    upper, lower = (own[links] for own in runs.stacked)
    # Where a patch meets itself at a corner, crossing over gives a hole that touches the
    # shell, which is valid. Turning back would give a ring that touches itself, which is not.
    linked = runs.patches[upper] == runs.patches[lower]
    number = np.empty(len(is_traced), np.int32)
    number[mapped] = np.arange(len(mapped))
    upper, lower = number[upper[linked]], number[lower[linked]]
    following = np.arange(2 * len(mapped), dtype=np.int32) ^ 1  # With no neighbour, go round.
    if len(upper):
        same_upper, same_lower = upper[1:] == upper[:-1], lower[1:] == lower[:-1]
        down = np.where(np.append(False, same_lower), 2 * np.roll(upper, 1) + 1, 2 * lower)
        leftmost = np.append(True, ~same_upper)
        following[2 * upper[leftmost]] = down[leftmost]
        up = np.where(np.append(same_upper, False), 2 * np.roll(lower, -1), 2 * upper + 1)
        rightmost = np.append(~same_lower, True)
        following[2 * lower[rightmost] + 1] = up[rightmost]
    return following


def _in_ring_order(following: Array, patches: Array) -> tuple[Array, Array]:
    """Return the sides ring by ring, each patch's shell first, and where each ring starts."""
    count = len(following)
    everything = np.arange(count, dtype=np.int32)
    ring = connected_components(_chain(following), connection="strong")[1]
    heads = np.full(ring.max() + 1, count, np.int32)
    np.minimum.at(heads, ring, everything)
    # A patch's topmost side is on its shell.
    heads = heads[np.lexsort((heads, patches[heads]))]
    preceding = np.empty_like(following)
    preceding[following] = everything
    # With the rings cut open and joined into one path, SciPy can walk them all in one go.
    path = following.copy()
    path[preceding[heads]] = np.roll(heads, -1)
    sides = breadth_first_order(_chain(path), heads[0], return_predecessors=False)
    return sides, np.append(0, np.bincount(ring)[ring[heads[:-1]]].cumsum())


def _chain(following: Array) -> csr_array:
    count = len(following)
    return csr_array(
        (np.ones(count), following, np.arange(count + 1, dtype=np.int32)), (count, count)
    )
