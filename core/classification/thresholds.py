"""The scores above which classes count as present."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import name_key

USUAL_THRESHOLD = 0.5


def best_thresholds(targets: Array, scores: Array) -> Array:
    """Return for each class the score above which calling it present gives the best F1."""
    thresholds = np.full(targets.shape[1], USUAL_THRESHOLD)
    for column, (target, score) in enumerate(zip(targets.T, scores.T, strict=True)):
        known = ~np.isnan(target)
        present = target[known] >= 0.5
        if present.any() and not present.all():
            cuts, at = np.unique(score[known], return_inverse=True)
            hits, called = (np.bincount(at, w)[::-1].cumsum()[::-1] for w in (present, None))
            best = (hits / (called + present.sum())).argmax()
            # Halfway to the next score down, which leaves the most room on both sides.
            thresholds[column] = (cuts[best] + (cuts[best - 1] if best else 0)) / 2
    return thresholds


def decisions(scores: Array, thresholds: Array, one_only: bool) -> Array:
    """Tell which classes each row of scores amounts to."""
    if one_only:
        return np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]
    return scores > thresholds


def read_thresholds(path: Path, names: Sequence[str], progress: Progress) -> dict[str, float]:
    """Read a threshold.json for these classes. The keys are as `name_key` gives them."""
    try:
        given = {name_key(n): float(value) for n, value in json.loads(path.read_bytes()).items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise UserError(
            f'{path.name} must be JSON such as {{"Sand": 0.55, "Rock": 0.48}}.'
        ) from error
    if wrong := [name for name, value in given.items() if not 0 <= value <= 1]:
        raise UserError(f"In {path.name}, {wrong[0]} must be from 0 to 1.")
    missing = [name for name in names if name_key(name) not in given]
    if len(missing) == len(names):
        raise UserError(f"{path.name} names none of the classes: {', '.join(names)}.")
    if missing:
        progress.warn(f"{path.name} has no threshold for {', '.join(missing)}.")
    return given
