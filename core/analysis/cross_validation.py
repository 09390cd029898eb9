"""The figures of a spatial cross-validation, beside those of copying the nearest sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..classes import Legend
from ..datasets.samples import Samples
from ..datasets.splits import SpatialFolds, find_nearest_in_other_folds
from .accuracy import Accuracy, estimate_accuracy


@dataclass(frozen=True)
class CrossValidation:
    """Held-out predictions, each (samples, classes).

    `probabilities` are means over a sample's support. `mapped_fractions` are the fractions of it
    that the class map gives to each class.
    """

    samples: Samples
    legend: Legend
    folds: SpatialFolds
    probabilities: Array
    mapped_fractions: Array

    @property
    def is_cover(self) -> bool:
        """Whether the samples are quadrats, whose class is their dominant one."""
        return self.samples.has_cover

    @property
    def sample_count(self) -> int:
        """The number of samples assessed."""
        return int(np.count_nonzero(self.samples.assessment_weights))

    @property
    def station_count(self) -> int:
        """The number of independent groups among them."""
        return len(np.unique(self.samples.groups[self.samples.assessment_weights > 0]))

    @property
    def observed(self) -> Array:
        """The observed class index of each sample."""
        return self.samples.fractions.argmax(axis=1)

    @property
    def predicted(self) -> Array:
        """The mapped class index of each sample."""
        return (self.probabilities if self.is_cover else self.mapped_fractions).argmax(axis=1)

    @cached_property
    def accuracy(self) -> Accuracy:
        """The accuracy of the classifier."""
        return self._estimate_accuracy(self.predicted)

    @cached_property
    def nearest_accuracy(self) -> Accuracy:
        """The accuracy of copying the nearest training sample, without imagery."""
        return self._estimate_accuracy(self._nearest_fractions.argmax(axis=1))

    @property
    def confusion(self) -> Array:
        """The stations by (observed, predicted) class."""
        counts = np.zeros((len(self.legend), len(self.legend)))
        np.add.at(counts, (self.observed, self.predicted), self.samples.assessment_weights)
        return counts.round(2)

    def compute_cover_statistics(self) -> dict[str, Array]:
        """Return each class's mean cover, observed and predicted, and the errors per quadrat."""
        observed, weights = self.samples.fractions, self.samples.assessment_weights

        def average(values: Array) -> Array:
            return np.average(values, axis=0, weights=weights)

        return {
            "observed": average(observed),
            "predicted": average(self.probabilities),
            "mapped": average(self.mapped_fractions),
            "rmse": np.sqrt(average(np.square(self.probabilities - observed))),
            "nearest_rmse": np.sqrt(average(np.square(self._nearest_fractions - observed))),
        }

    @cached_property
    def _nearest_fractions(self) -> Array:
        is_assessed = self.samples.assessment_weights > 0
        assessed, fractions = self.samples.take(is_assessed), self.samples.fractions.copy()
        nearest = find_nearest_in_other_folds(assessed.coordinates, self.folds.indices[is_assessed])
        fractions[is_assessed] = assessed.fractions[nearest[1]]
        return fractions

    def _estimate_accuracy(self, predicted: Array) -> Accuracy:
        weights, groups = self.samples.assessment_weights, self.samples.groups
        return estimate_accuracy(self.observed, predicted, weights, groups, len(self.legend))
