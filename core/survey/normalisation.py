"""Put classes on one scale before comparing them: "The point is the mask", section 2.4."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array

_EPSILON = 1e-6


@dataclass(frozen=True)
class Normalisation:
    """The raw score that becomes 0, and the one that becomes 1, for each class."""

    low: Array
    high: Array

    @classmethod
    def fit(cls, scores: Array, thresholds: Array) -> Normalisation:
        """Take the 1st and 99th percentiles of (n, classes) scores, which may hold NaN.

        Both percentiles of a class seen in under 1% of frames are noise, and both of
        a class seen everywhere are presences. Stretching between them would invent
        a pattern, so there the range is widened to span the detection threshold.
        """
        low, high = np.zeros(len(thresholds), np.float32), np.ones(len(thresholds), np.float32)
        for index, threshold in enumerate(thresholds):
            values = scores[:, index][~np.isnan(scores[:, index])]
            if not len(values):
                continue
            low[index], high[index] = np.percentile(values, [1, 99])
            hits = values[values > threshold]
            if len(hits) and high[index] <= threshold:
                high[index] = np.median(hits)
            if low[index] > threshold:
                low[index] = 0
        return cls(low, high)

    def apply(self, scores: Array) -> Array:
        """Normalise (..., classes) scores."""
        return np.asarray(np.clip((scores - self.low) / (self.high - self.low + _EPSILON), 0, 1))


def best_class(scores: Array, ids: list[int]) -> Array:
    """Return the id with the highest of (..., classes) scores: the lowest on a tie, 0 with none."""
    known = np.nan_to_num(scores, nan=-1)
    return np.where(known.max(axis=-1) >= 0, np.array(ids)[known.argmax(axis=-1)], 0)
