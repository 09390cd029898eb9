"""The array type of annotations, and what NumPy lacks. Docstrings give shapes and units."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]


def largest_of_each(groups: Array, sizes: Array) -> Array:
    """Return the row with the largest size in each group, in the order of the groups."""
    order = np.lexsort((-sizes, groups))
    return order[np.unique(groups[order], return_index=True)[1]]


def distinct_pairs(first: Array, second: Array) -> Array:
    """Return each pair of numbers under 2³¹ once, as (2, n)."""
    keys = np.unique(first.astype(np.int64) << 32 | second)
    return np.stack([keys >> 32, keys & 0xFFFFFFFF])
