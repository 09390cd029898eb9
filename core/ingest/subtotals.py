"""Find the columns of a wide table that are sums of other columns."""

import numpy as np
from scipy.optimize import lsq_linear

from ..arrays import Array
from ..tables.headers import split_words
from .scaling import EPSILON, get_rounding_step

_SUM_WORDS = {"total", "tot", "subtotal", "sum", "combined", "all"}
_MAX_FITTED_ROWS = 2000
# With fewer distinct values, a class can equal a sum of others by chance.
_MIN_DISTINCT_VALUES = 3


def find_subtotals(columns: dict[str, Array], by_name_only: bool) -> list[str]:
    """Return the `columns` that equal a sum of others in every row.

    With `by_name_only`, only names such as `total_coral` or `combined_algae` are tested.
    """
    names = list(columns)
    values = np.nan_to_num(np.stack(list(columns.values()), 1))
    step = get_rounding_step(values)
    step = 0 if step == 1 else min(step, values.max() / 100)
    is_class = np.ones(len(names), bool)
    for index, name in enumerate(names):
        target = values[:, index]
        is_named = not _SUM_WORDS.isdisjoint(split_words(name))
        if not is_named and (by_name_only or len(set(target[target > 0])) < _MIN_DISTINCT_VALUES):
            continue
        is_term = is_class & values.any(axis=0) & (values <= target[:, None] + EPSILON).all(axis=0)
        is_term[index] = False
        if _count_terms(target, values[:, is_term], step) >= (1 if is_named else 2):
            is_class[index] = False
    return [name for name, is_kept in zip(names, is_class, strict=True) if not is_kept]


def _count_terms(target: Array, candidates: Array, rounding_step: float) -> int:
    """Return how many columns of `candidates` sum to `target`, or 0 if no subset is found."""
    if not candidates.size:
        return 0
    rows = np.flatnonzero(target)[:_MAX_FITTED_ROWS]
    fitted = lsq_linear(candidates[rows], target[rows], (0, 1), method="bvls").x > 0.5
    for terms in (candidates, candidates[:, fitted]):
        tolerance = rounding_step * (terms.shape[1] + 1) / 2 + EPSILON
        if np.abs(terms.sum(axis=1) - target).max() <= tolerance:
            return terms.shape[1]
    return 0
