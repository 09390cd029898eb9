"""Detect, from a confusion matrix, that two sources number their classes in different orders."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...errors import UserError
from ..arrays import Array
from ..classes import Legend
from ..geo.vector import Features

# Renumbering must raise the mean recall by this much before the numbers are called wrong.
_MIN_RECALL_GAIN = 0.3


def find_better_pairing(counts: Array) -> dict[int, int]:
    """Return the column that each used row of (true, mapped) `counts` clearly fits better.

    The result is empty if the diagonal is about as good.
    """
    present = np.flatnonzero(counts.any(axis=1))
    if len(present) < 2:  # Labels of one class may be corrections, drawn where the map is wrong.
        return {}
    recall = counts[present] / counts[present].sum(axis=1, keepdims=True)
    rows, best = linear_sum_assignment(recall, maximize=True)
    gain = (recall[rows, best] - recall[rows, present]).mean()
    return (
        dict(zip(present.tolist(), best.tolist(), strict=True)) if gain > _MIN_RECALL_GAIN else {}
    )


def are_numbers_guessed(mapped: Legend, truth: Legend, layer: Features) -> bool:
    """Tell whether only their sorted order pairs the names in `layer` with a map's numbers."""
    return truth.is_named and not mapped.is_named and "class_id" not in layer.fields


def require_plausible_numbers(counts: Array, legend: Legend, map_name: str) -> None:
    """Refuse names that were paired with an unnamed map's numbers, if `counts` contradict that."""
    if pairing := find_better_pairing(counts):
        fits = ", ".join(
            f"{legend.names[row]} lies on {legend.numbers[column]}"
            for row, column in pairing.items()
        )
        raise UserError(
            f"{map_name} has no class names, and its values do not follow the order of the "
            f"truth's: {fits}. Give the truth a class_id field with the map's value of each "
            "class, or name the map's classes in its attribute table."
        )
