"""What a forest has seen, kept as a few of its examples.

After Meyer and Pebesma's area of applicability (2021): features are standardised and weighted by
their importance, and a pixel is unfamiliar if it lies further from every example than held-out
ground did from the rest.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ..arrays import Array
from .fitting import Fitted

_KEPT_EXAMPLES, _MEASURED_EXAMPLES = 512, 10_000
_FAMILIAR_SHARE = 0.99


class Familiarity(NamedTuple):
    """A pixel is familiar if (features − centre) × scale lies within 1 of one of `examples`."""

    centre: Array
    scale: Array
    examples: Array

    @classmethod
    def of(cls, fitted: Fitted, seed: int) -> Familiarity:
        """Keep examples of every class alike, so that a rare one is not taken for strange."""
        rng, forest, ids = np.random.default_rng(seed), fitted.forest, fitted.examples.ids
        features = forest.inputs(fitted.examples.features)
        importance = np.mean([tree.feature_importances_ for tree in forest.trees], axis=0)
        spread = features.std(axis=0, dtype=float)
        scale = importance / np.where(spread > 0, spread, np.inf)
        scaled = (features - forest.fill) * scale
        chances = 1 / np.bincount(ids)[ids]
        kept = rng.choice(len(ids), min(_KEPT_EXAMPLES, len(ids)), False, chances / chances.sum())
        measured = rng.permutation(len(ids))[:_MEASURED_EXAMPLES]
        distances = cdist(scaled[measured], scaled[kept])
        distances[fitted.folds[measured, None] == fitted.folds[kept]] = distances.max()
        reach = np.quantile(distances.min(axis=1), _FAMILIAR_SHARE) or 1
        return cls(forest.fill, scale / reach, scaled[kept] / reach)
