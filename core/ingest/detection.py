"""Tell observed cover from a classifier's scores, by the pattern of the values."""

import math

import numpy as np

from ..arrays import Array
from .scaling import EPSILON, find_complete_rows, get_rounding_step

_MAX_POINT_TOTAL = 300
# Constant or two-level columns are presence flags, or too few values to show a pattern.
_MIN_DISTINCT_VALUES = 5
_MIN_DISTINCT_WITH_ZEROS = 3
_MIN_FITTING_SHARE = 0.9
_MIN_ZERO_SHARE = 0.05
# A score decays towards 0, so where some round to 0, many more are just above it.
_TAIL_LIMIT = 0.02
_MAX_TAIL_SHARE = 0.25


def has_cover_pattern(values: Array, full_scale: float) -> bool:
    """Tell whether (rows, classes) `values` out of `full_scale` look like observed cover."""
    fractions = np.nan_to_num(values) / full_scale
    partial = fractions[(fractions > 0) & (fractions < 1)]
    observed = fractions[:, fractions.any(axis=0)]  # An absent class is 0 for a classifier too.
    has_zeros = np.sum(observed == 0) >= _MIN_ZERO_SHARE * observed.size
    if len(np.unique(partial)) < (_MIN_DISTINCT_WITH_ZEROS if has_zeros else _MIN_DISTINCT_VALUES):
        return False
    step = min(get_rounding_step(fractions), 0.01)
    if _are_count_ratios(fractions, step):
        return True
    tail_count = np.sum(partial <= _TAIL_LIMIT + EPSILON)
    has_tail = tail_count > _MAX_TAIL_SHARE * np.sum(partial <= 0.5)
    if has_zeros and not has_tail:
        return True
    is_complete = find_complete_rows(fractions, 1).all()
    if full_scale == 100 and is_complete:  # Softmax scores are written from 0 to 1.
        return True
    if step < 0.01:
        return False
    # Rounded softmax scores miss a sum of 1 in some rows. Whole percentages of 100 points do not.
    return bool(np.allclose(fractions.sum(axis=1), 1) if is_complete else not has_tail)


def _are_count_ratios(fractions: Array, step: float) -> bool:
    """Tell whether values rounded to `step` are counts divided by a small number of points."""
    mixed = fractions[((fractions > 0) & (fractions < 1)).any(axis=1)]
    # With more points than these limits, arbitrary values would often fit.
    max_common_total = min(round(0.5 / step), _MAX_POINT_TOTAL)
    max_row_total = math.sqrt(1 / step)
    fits_some_total = np.zeros(len(mixed), bool)
    for total in range(2, max_common_total + 1):
        errors = np.abs(mixed - (mixed * total).round() / total)
        fits = (errors <= step / 2 + 1e-7).all(axis=1)
        if total <= max_row_total:
            fits_some_total |= fits
        if max(fits.mean(), fits_some_total.mean()) >= _MIN_FITTING_SHARE:
            return True
    return False
