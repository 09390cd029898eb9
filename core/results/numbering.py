"""Tell a map's patches apart while holding only one strip of it.

What a patch has in one strip is a piece. Pieces are numbered as they come, and joined at the end.
"""

import numpy as np

from ..arrays import Array, distinct_pairs
from .runs import Runs, components


class Numbering:
    """Takes strips from the top down."""

    def __init__(self) -> None:
        self.count = 0
        self._ids: list[Array] = []
        self._seams = [np.empty((2, 0), np.int64)]
        self._above: Array | None = None

    def add(self, runs: Runs) -> int:
        """Take the next strip. Its patches become pieces, from the number that is returned."""
        first = self.count
        if self._above is not None:
            self._seams.append(distinct_pairs(self._above, first + runs.patches_along(0)))
        self._above = first + runs.patches_along(-1)
        self._ids.append(runs.patch_ids)
        self.count += len(runs.patch_ids)
        return first

    def ids(self) -> Array:
        """Return the class of each piece."""
        return np.concatenate(self._ids)

    def seams(self) -> Array:
        """Return (2, n) pairs of pieces that share an edge across the border of two strips."""
        return np.concatenate(self._seams, axis=1)


def joined(ids: Array, touching: Array) -> tuple[Array, Array]:
    """Join the touching pieces of one class. Return each piece's patch, and each patch's class."""
    first, second = touching[:, ids[touching[0]] == ids[touching[1]]]
    patch_of = components(first, second, len(ids))
    patch_ids = np.zeros(patch_of.max() + 1, ids.dtype)
    patch_ids[patch_of] = ids
    return patch_of, patch_ids
