"""How much of each tile its frames see between them."""

import numpy as np
import shapely

from ...progress import Progress
from ..arrays import Array
from .grid import cells_of
from .membership import Membership, Pairs

_WHOLE = 1 - 1e-9
_SQUARE = shapely.box(0, 0, 1, 1)
_FIRST_BATCH = 16
_LARGEST_BATCH = 4096


class Coverage:
    """Gathers the pairs of sorted, numbered tiles. A tile inside one footprint needs no more."""

    def __init__(self, membership: Membership, tiles: Array) -> None:
        self._membership, self._tiles = membership, tiles
        self._most_seen = np.zeros(len(tiles))
        self._partial: list[tuple[Array, Array, Array]] = []

    def add(self, pairs: Pairs, slots: Array) -> None:
        """Take in some pairs, with the place of each one's tile in the list of tiles."""
        np.maximum.at(self._most_seen, slots, pairs.seen)
        is_open = self._most_seen[slots] < _WHOLE
        self._partial.append((slots[is_open], pairs.frames[is_open], pairs.seen[is_open]))

    def shares(self, progress: Progress) -> Array:
        """Return the share of each tile that lies in the union of its footprints."""
        shares = np.where(self._most_seen < _WHOLE, self._most_seen, 1)
        slots, frames, seen = map(np.concatenate, zip(*self._partial, strict=True))
        order = np.lexsort((-seen, slots))
        frames, counts = frames[order], np.bincount(slots, minlength=len(shares))
        ends, cells = counts.cumsum(), cells_of(self._tiles, self._membership.grid)
        for slot in progress.track(np.flatnonzero((shares < 1) & (counts > 1)).tolist()):
            own = frames[ends[slot] - counts[slot] : ends[slot]]
            shares[slot] = _share_of_unit_square(self._membership.corners[own] - cells[slot])
        return shares


def _share_of_unit_square(corners: Array) -> float:
    """Unite (n, 4, 2) footprints in growing batches, since the first few often suffice."""
    unseen, start, size = _SQUARE, 0, _FIRST_BATCH
    while start < len(corners) and not unseen.is_empty:
        # Footprints that users drew may cross themselves.
        batch = shapely.make_valid(shapely.polygons(corners[start : start + size]))
        shapely.prepare(unseen)
        unseen = unseen.difference(shapely.union_all(batch[shapely.intersects(unseen, batch)]))
        start, size = start + size, min(2 * size, _LARGEST_BATCH)
    return float(1 - unseen.area)
