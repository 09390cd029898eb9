"""Accuracy figures from a confusion matrix."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array


@dataclass(frozen=True)
class Confusion:
    """Counts with a row per true class and a column per mapped class.

    One more column, the last, counts truth that the map left without a class.
    """

    counts: Array

    @classmethod
    def count(cls, truth: Array, mapped: Array, class_count: int) -> Confusion:
        """Tally two arrays of positions in the legend; `class_count` in `mapped` means no class."""
        cells = np.bincount(
            truth.astype(np.intp) * (class_count + 1) + mapped,
            minlength=class_count * (class_count + 1),
        )
        return cls(cells.reshape(class_count, class_count + 1))

    def __add__(self, other: Confusion) -> Confusion:
        return Confusion(self.counts + other.counts)

    @property
    def total(self) -> int:
        """The number of pixels or points compared."""
        return int(self.counts.sum())

    @property
    def in_truth(self) -> Array:
        """Which classes the truth holds."""
        return np.asarray(self.counts.sum(axis=1) > 0)

    def per_class(self) -> dict[str, Array]:
        """Return each class's figures against all the others, with NaN where undefined."""
        hits, actual, predicted = self._margins()
        false_alarms, misses = predicted - hits, actual - hits
        rejections = self.total - hits - false_alarms - misses
        recall = ratio(hits, actual)
        specificity = ratio(rejections, rejections + false_alarms)
        return {
            "iou": ratio(hits, hits + false_alarms + misses),
            "precision": ratio(hits, predicted),
            "recall": recall,
            "f1": ratio(2 * hits, actual + predicted),
            "specificity": specificity,
            "false_positive_rate": 1 - specificity,
            "false_negative_rate": 1 - recall,
            "negative_predictive_value": ratio(rejections, rejections + misses),
            "balanced_accuracy": (recall + specificity) / 2,
            "prevalence": ratio(actual, self.total),
            "predicted_fraction": ratio(predicted, self.total),
        }

    def overall(self) -> dict[str, float]:
        """Return the summary figures. Means cover every class in the truth, and no other."""
        hits, actual, predicted = self._margins()
        figures = self.per_class()
        accuracy = ratio(hits.sum(), self.total)
        chance = ratio((actual * predicted).sum(), float(self.total) ** 2)

        def mean(name: str) -> float:
            return float(ratio(figures[name][self.in_truth].sum(), self.in_truth.sum()))

        return {
            "mean_iou": mean("iou"),
            "accuracy": float(accuracy),
            "mean_f1": mean("f1"),
            "balanced_accuracy": mean("recall"),
            "kappa": float(ratio(accuracy - chance, 1 - chance)),
        }

    def _margins(self) -> tuple[Array, Array, Array]:
        counts = self.counts.astype(float)
        return counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)[:-1]


def ratio(top: Array | float, bottom: Array | float) -> Array:
    """Divide, giving NaN where there is nothing to divide by."""
    return np.asarray(top / np.where(np.greater(bottom, 0), bottom, np.nan))
