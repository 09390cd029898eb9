"""Reduce each block of features to partly whitened principal components."""

import numpy as np

from ...core.arrays import Array
from .layers import Level, Projection

# 0.5 would whiten fully, which amplifies noise; 0 would let brightness dominate.
_WHITENING_EXPONENT = 0.2


def fit_projections(features: dict[Level, Array], component_count: int) -> dict[str, Projection]:
    """Fit a projection per block on (n, channels) `features`. Each has a mean square norm of 1."""
    blocks = dict.fromkeys(level.block for level in features)
    return {
        block: _fit_projection(
            {level: values for level, values in features.items() if level.block == block},
            component_count,
        )
        for block in blocks
    }


def _fit_projection(features: dict[Level, Array], component_count: int) -> Projection:
    values = np.hstack(list(features.values()), dtype=np.float32)
    mean, deviation = values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float)
    deviation += 1e-3 * deviation.mean() + 1e-5
    values = ((values - mean) / deviation).astype(np.float32)
    variances, axes = np.linalg.eigh(values.T @ values / len(values))
    variances = variances[::-1][:component_count].clip(min=1e-4)
    matrix = axes[:, ::-1][:, :component_count] / variances**_WHITENING_EXPONENT
    matrix /= np.sqrt((variances ** (1 - 2 * _WHITENING_EXPONENT)).sum()) * deviation[:, None]
    boundaries = np.cumsum([part.shape[1] for part in features.values()])[:-1]
    return Projection(
        dict(zip(features, np.split(matrix, boundaries), strict=True)), -mean @ matrix
    )
