"""The paper's baseline with no training: principal components, k-means, and matched clusters."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ..arrays import Array
from ..results.metrics import Confusion
from .examples import Examples

_COMPONENTS, _STARTS = 3, 4


class Clusters:
    """As many clusters as classes, paired so that they overlap the teacher's the most."""

    def __init__(self, cells: Examples, ids: Sequence[int], seed: int) -> None:
        self._pipeline = make_pipeline(
            SimpleImputer(keep_empty_features=True),
            StandardScaler(),
            PCA(min(_COMPONENTS, *cells.features.shape), random_state=seed),
            KMeans(len(ids), n_init=_STARTS, random_state=seed),
        )
        found, is_taught = self._pipeline.fit_predict(cells.features), np.isin(cells.ids, ids)
        channels = np.searchsorted(ids, cells.ids[is_taught])
        overlaps = Confusion.count(found[is_taught], channels, len(ids)).counts[:, :-1]
        self._votes = np.eye(len(ids))[linear_sum_assignment(overlaps, maximize=True)[1]]

    def __call__(self, features: Array) -> Array:
        """Return (n, classes) votes, all for one class, for (n, features) values."""
        return self._votes[self._pipeline.predict(features)]
