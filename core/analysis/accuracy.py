"""Overall, user's and producer's accuracy of a point sample, with 95% intervals."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..cover.estimation import Z_95


class Estimate(NamedTuple):
    """A proportion and the bounds of its 95% interval. All are NaN without samples."""

    value: float
    low: float
    high: float

    def get_bounds(self, name: str) -> dict[str, object]:
        """Return the interval as two table columns, for the figure called `name`."""
        return {f"{name}_low_95": self.low, f"{name}_high_95": self.high}


class Accuracy(NamedTuple):
    """`users` and `producers` have an estimate per class."""

    overall: Estimate
    users: list[Estimate]
    producers: list[Estimate]


def estimate_accuracy(
    observed: Array, predicted: Array, weights: Array, groups: Array, class_count: int
) -> Accuracy:
    """Compare two arrays of class indices. Samples with one index in `groups` may be correlated."""
    is_correct = observed == predicted

    def estimate_per_class(classes: Array) -> list[Estimate]:
        return [
            estimate_proportion(is_correct, weights * (classes == index), groups)
            for index in range(class_count)
        ]

    overall = estimate_proportion(is_correct, weights, groups)
    return Accuracy(overall, estimate_per_class(predicted), estimate_per_class(observed))


def estimate_proportion(is_success: Array, weights: Array, groups: Array) -> Estimate:
    """Return a weighted proportion with Wilson's interval, at the effective sample size.

    That size follows from the variance between groups, and lies between Kish's size of the groups
    and that of the samples. With one sample per group and equal weights it is the sample count.
    """
    if not (total := weights.sum()):
        return Estimate(math.nan, math.nan, math.nan)
    value = float(weights @ is_success / total)
    min_size = total**2 / np.square(np.bincount(groups, weights)).sum()
    max_size = total**2 / np.square(weights).sum()
    variance = np.square(np.bincount(groups, weights * (is_success - value))).sum() / total**2
    size = np.clip(value * (1 - value) / variance if variance > 1e-12 else 0, min_size, max_size)
    shrinkage = Z_95**2 / size
    centre = (value + shrinkage / 2) / (1 + shrinkage)
    margin = math.sqrt(shrinkage * (max(value * (1 - value), 0) + shrinkage / 4)) / (1 + shrinkage)
    return Estimate(value, max(float(centre - margin), 0), min(float(centre + margin), 1))
