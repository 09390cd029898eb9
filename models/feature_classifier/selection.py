"""Choose the scale and the head's settings by spatial cross-validation."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.datasets.samples import Samples
from ...core.labels.sources import TargetKind
from ...core.parallel import THREADS, in_order
from ...progress import Progress
from .dataset import FeatureDataset
from .head import HeadConfig, KernelFeatures, compute_softmax, fit_head

# By cell size. The first is the default.
_BLEND_CHOICES = {
    4: ("all features", "network features", "bands and texture"),
    1: ("mainly bands", "bands", "bands and all features"),
}
_RIDGE_FOR_POSITION_ERROR = 0.4  # Some of the labelled cells are then of another class.
_SPATIAL_RANGE = 0.15
_MIN_STATION_COUNT, _MIN_POINTS_PER_STATION = 16, 10
_FOLD_COUNT = 5
_MAX_CELL_COUNT = 8000
_UNLABELLED_SUBSET = slice(None, None, 4)
# A setting replaces the default only if its loss is lower by this many standard errors, and by
# this much. Otherwise a few dozen samples would choose by chance.
_MIN_T_STATISTIC, _MIN_IMPROVEMENT = 2.5, 0.02
_MIN_T_FOR_POSITION = 1.0  # It only adds a term to the kernel, which costs little if useless.
_LOGIT_SCALES, _PRIOR_EXPONENTS = (2, 4, 6, 9, 14, 22), (0, 0.5, 1)


class Candidate(NamedTuple):
    """An index into the datasets, which differ in scale, and the head's settings."""

    dataset_index: int
    config: HeadConfig


def select_candidate(
    datasets: Sequence[FeatureDataset],
    samples: Samples,
    folds: Array,
    may_use_position: bool,
    seed: int,
    progress: Progress,
) -> Candidate:
    """Vary one setting at a time, starting from the first dataset and the default head."""
    rng = np.random.default_rng(seed)
    cell_count = datasets[0].labelled.is_valid.size
    subset = samples.thin(len(samples) * _MAX_CELL_COUNT // cell_count, rng)
    indices = np.searchsorted(samples.sample_ids, subset.sample_ids)
    folds = folds[indices] % _FOLD_COUNT
    datasets = [
        replace(
            d, labelled=d.labelled.take(indices), unlabelled=d.unlabelled.take(_UNLABELLED_SUBSET)
        )
        for d in datasets
    ]

    @lru_cache(maxsize=3)
    def get_features(dataset_index: int, kernel: HeadConfig) -> KernelFeatures:
        return KernelFeatures(datasets[dataset_index], subset, kernel, seed)

    def compute_losses(candidate: Candidate) -> Array:
        config = candidate.config
        kernel = HeadConfig(config.blend, config.gamma, spatial_range=config.spatial_range)
        return _compute_losses(get_features(candidate.dataset_index, kernel), config, folds)

    cell_px = datasets[0].reader.scale.cell_px
    blends = _BLEND_CHOICES[cell_px]
    default = HeadConfig(blends[0], is_smoothed=cell_px > 1)
    if samples.offsets[samples.kinds == TargetKind.PRESENCE].any():
        default = replace(default, ridge=_RIDGE_FOR_POSITION_ERROR)
    if may_use_position and _are_transects(samples):
        default = replace(default, spatial_range=_SPATIAL_RANGE)
    # Position comes first. Otherwise a coarse scale would be chosen as a proxy for it.
    choices: dict[str, Sequence[object]] = {
        "spatial_range": (_SPATIAL_RANGE - default.spatial_range,) * may_use_position,
        "dataset_index": range(1, len(datasets)),
        "blend": blends[1:],
        "gamma": (4.0,),
        "ridge": (default.ridge / 5, default.ridge * 5),
        "is_smoothed": (True,) * (cell_px == 1),
    }
    best = Candidate(0, default)
    best_losses = compute_losses(best)
    weights = _get_loss_weights(subset)
    for name, values in progress.track(list(choices.items())):
        candidates = [_vary(best, name, value) for value in values]
        results = [(candidate, compute_losses(candidate)) for candidate in candidates]
        adds_position = name == "spatial_range" and not default.spatial_range
        min_t = _MIN_T_FOR_POSITION if adds_position else _MIN_T_STATISTIC
        better = [
            r for r in results if _is_significant(best_losses - r[1], weights, subset.groups, min_t)
        ]
        if better:
            best, best_losses = min(better, key=lambda result: weights @ result[1])
    return best


def _are_transects(samples: Samples) -> bool:
    """Tell whether many stations have many field points each.

    Such a survey traces where each class lies, but has too few stations to prove that it helps.
    """
    is_dense = np.bincount(samples.groups[samples.rows > 0]) >= _MIN_POINTS_PER_STATION
    return int(is_dense.sum()) >= _MIN_STATION_COUNT


def _vary(candidate: Candidate, name: str, value: Any) -> Candidate:
    if name == "dataset_index":
        return candidate._replace(dataset_index=value)
    return candidate._replace(config=replace(candidate.config, **{name: value}))


def _get_loss_weights(samples: Samples) -> Array:
    """Return weights that sum to 1, and lie halfway between equal stations and equal classes."""
    weights = samples.assessment_weights
    weights = weights * (samples.fractions @ (weights @ samples.fractions + 1e-9) ** -0.5)
    return weights / weights.sum()


def _compute_losses(features: KernelFeatures, config: HeadConfig, folds: Array) -> Array:
    """Return each sample's held-out Brier score, at the best of a few calibrations."""
    samples, cells = features.samples, features.dataset.labelled
    scores = np.empty((*cells.is_valid.shape, samples.fractions.shape[1]), np.float32)
    masks = [folds != fold for fold in np.unique(folds)]
    solutions = in_order(partial(fit_head, features, config), masks, THREADS)
    for is_training, solution in zip(masks, solutions, strict=True):
        scores[~is_training] = features.labelled[~is_training] @ solution
    is_exact = samples.is_exact
    context = features.get_context_weights(cells)[..., None] * scores
    scores[is_exact] = (context.sum(axis=1) if config.is_smoothed else scores[:, 0])[is_exact, None]
    if is_exact.all():
        scores = scores[:, :1]
    weights = _get_loss_weights(samples)
    is_cover = samples.has_cover
    log_priors = np.log(samples.assessment_weights @ samples.fractions + 1e-3).astype(np.float32)
    losses = [
        np.square(
            compute_softmax(scale * scores + exponent * log_priors).mean(axis=1) - samples.fractions
        ).sum(axis=1)
        for scale, exponent in product(_LOGIT_SCALES, _PRIOR_EXPONENTS if is_cover else (0,))
    ]
    return min(losses, key=lambda values: weights @ values)


def _is_significant(improvements: Array, weights: Array, groups: Array, min_t: float) -> bool:
    mean = weights @ improvements
    error = math.sqrt(np.square(np.bincount(groups, weights * (improvements - mean))).sum())
    return bool(mean > max(min_t * error, _MIN_IMPROVEMENT))
