"""How well a classifier does on examples that it was not trained on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr
from sklearn.metrics import roc_auc_score

from ..arrays import Array
from .examples import SINGLE_LABEL, SOFT_LABEL
from .thresholds import best_thresholds, decisions

_TINY = 1e-6


class Assessment(NamedTuple):
    """Figures by name, over all classes and for each. NaN is undefined."""

    title: str
    size: int
    overall: dict[str, float]
    per_class: list[dict[str, float]]
    confusion: Array | None


def cross_fitted_thresholds(targets: Array, scores: Array, folds: Sequence[Array]) -> Array:
    """Return thresholds per row, set without that row's fold wherever there is another."""
    thresholds, validated = np.empty(scores.shape), np.any(folds, axis=0)
    for fold in folds:
        others = validated & ~fold if len(folds) > 1 else fold
        thresholds[fold] = best_thresholds(targets[others], scores[others])
    return thresholds[validated]


def assess(title: str, targets: Array, scores: Array, thresholds: Array, task: str) -> Assessment:
    """Compare (n, classes) scores with their targets."""
    known, called = ~np.isnan(targets), decisions(scores, thresholds, task == SINGLE_LABEL)

    def figures(where: Array) -> dict[str, float]:
        if task == SOFT_LABEL:
            return _errors(targets[where], scores[where])
        return _detection(targets[where] == 1, scores[where], called[where])

    columns = np.arange(targets.shape[1])
    per_class = [figures(known & (columns == column)) for column in columns]
    overall = figures(known)
    if task != SOFT_LABEL:
        overall = {
            "f1": _mean([own["f1"] for own in per_class]),
            "micro_f1": overall["f1"],
            "auc": _mean([own["auc"] for own in per_class]),
            "accuracy": float(((called == targets) | ~known).all(axis=1).mean()),
        }
    confusion = (targets.T @ called).astype(int) if task == SINGLE_LABEL else None
    return Assessment(title, len(targets), overall, per_class, confusion)


def _errors(targets: Array, scores: Array) -> dict[str, float]:
    clipped = scores.clip(_TINY, 1 - _TINY)
    return {
        "rmse": _mean(np.square(scores - targets)) ** 0.5,
        "mae": _mean(np.abs(scores - targets)),
        "kl": _mean(rel_entr(targets, clipped) + rel_entr(1 - targets, 1 - clipped)),
    }


def _detection(present: Array, scores: Array, called: Array) -> dict[str, float]:
    hits, actual, predicted = (int(mask.sum()) for mask in (present & called, present, called))
    return {
        "f1": 2 * hits / (actual + predicted) if actual else np.nan,
        "precision": hits / predicted if predicted else np.nan,
        "recall": hits / actual if actual else np.nan,
        "auc": float(roc_auc_score(present, scores)) if 0 < actual < len(present) else np.nan,
    }


def _mean(values: Array | list[float]) -> float:
    known = np.asarray(values)[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan
