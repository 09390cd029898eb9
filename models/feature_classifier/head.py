"""The head: kernel ridge regression on class indicators, with latent labels for supports."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from ...core.arrays import Array
from ...core.datasets.samples import Samples
from ...core.labels.sources import TargetKind
from .dataset import CellSet, FeatureDataset
from .layers import Projection

BLOCKS = ("spectral", "filters", "cnn", "enlarged_cnn", "middle_tokens", "final_tokens")
# The weight of each of BLOCKS in the kernel's distance.
BLENDS = {
    "all features": (0.5, 1, 1, 1.3, 1.2, 0.8),
    "network features": (0, 0, 1, 1, 1, 1),
    "bands and texture": (1, 1, 0, 0, 0, 0),
    "bands": (1, 0, 0, 0, 0, 0),
    "mainly bands": (4, 1, 0.5, 0.5, 0.5, 0.5),
    "bands and all features": (2, 1, 1, 1, 1, 1),
}
# From samples and from unlabelled cells, by cell size.
_LANDMARK_COUNTS = {1: (128, 64), 4: (256, 160)}
_SPATIAL_LANDMARK_COUNT = 160
_LATENT_ITERATIONS, _SINKHORN_ITERATIONS = 5, 12
_LATENT_LOGIT_SCALE, _POSITION_LOGIT_SCALE = 10, 14
# Self-training: the most confident fraction of each mapped class, its total weight relative to
# that of the samples, and the exponent that evens out the classes' areas.
_PSEUDO_LABEL_FRACTION, _PSEUDO_LABEL_WEIGHT, _PSEUDO_LABEL_EXPONENT = 0.5, 2.0, 0.8
_MIN_CONFIDENCE_QUANTILE = 0.35


@dataclass(frozen=True)
class HeadConfig:
    """What cross-validation chooses.

    `gamma` scales the squared distance in the kernel, and `ridge` is the L2 penalty.
    `spatial_range`, a fraction of the samples' extent, adds a kernel on position if it is not 0.
    """

    blend: str
    gamma: float = 0.7
    ridge: float = 0.1
    is_smoothed: bool = True
    spatial_range: float = 0.0


class SpatialTerm(NamedTuple):
    """Class scores that depend on position alone, through an exponential kernel."""

    landmarks: Array
    length: float
    coefficients: Array

    def __call__(self, coordinates: Array) -> Array:
        """Return (n, classes) scores at (n, 2) coordinates."""
        kernel = np.exp(cdist(coordinates, self.landmarks) / -self.length)
        return (kernel @ self.coefficients).astype(np.float32)


class Head(NamedTuple):
    """The (landmarks, classes) coefficients of the imagery kernel, and any spatial term."""

    coefficients: Array
    spatial_term: SpatialTerm | None
    unlabelled_scores: Array  # (cells, classes), averaged over each cell's context.


class KernelFeatures:
    """Nyström features of a dataset, for one blend, gamma and spatial range."""

    def __init__(
        self, dataset: FeatureDataset, samples: Samples, config: HeadConfig, seed: int
    ) -> None:
        self.dataset, self.samples = dataset, samples
        rng = np.random.default_rng(seed)
        weights = np.array(BLENDS[config.blend]) / np.linalg.norm(BLENDS[config.blend])
        factors = dict(zip(BLOCKS, weights * np.sqrt(config.gamma), strict=True))
        self.projections = [
            Projection(
                {k: m * factors[block] for k, m in p.matrices.items()}, p.bias * factors[block]
            )
            for block, p in dataset.projections.items()
            if factors[block]
        ]
        self._factors = np.concatenate(
            [np.full(len(p.bias), factors[b], np.float32) for b, p in dataset.projections.items()]
        )
        self.landmarks = self._scale(self._sample_landmarks(rng))
        self._whitening = _invert_square_root(self._compute_kernel(self.landmarks))
        self._spatial_basis: SpatialTerm | None = None
        if config.spatial_range:
            chosen = _sample_indices(samples.weights, _SPATIAL_LANDMARK_COUNT, rng)
            landmarks = samples.coordinates[chosen]
            length = config.spatial_range * (np.ptp(samples.coordinates, axis=0).max() or 1)
            basis = SpatialTerm(landmarks, length, np.eye(len(landmarks)))
            self._spatial_basis = basis._replace(coefficients=_invert_square_root(basis(landmarks)))
        self.labelled = self._transform(dataset.labelled)
        unlabelled = self._transform(dataset.unlabelled)
        context_weights = self.get_context_weights(dataset.unlabelled)
        # Each is (cells, features): at the unlabelled cells, and averaged over their context.
        self.unlabelled_centres = unlabelled[:, 0].copy()
        self.unlabelled_contexts = np.einsum("nm,nmf->nf", context_weights, unlabelled)

    def get_context_weights(self, cells: CellSet) -> Array:
        """Return (groups, cells) weights that sum to 1, and fall with the spectral distance."""
        matrix = next(iter(self.dataset.projections["spectral"].matrices.values()))
        spectral = cells.embeddings[..., : matrix.shape[1]]
        bands = (spectral - spectral[:, :1]) @ (np.linalg.pinv(matrix) * self.dataset.band_scales)
        # A context cell is three steps away, and smoothing reaches it through smaller differences.
        weights = np.exp(np.square(bands).sum(axis=2) / -3) * cells.is_valid
        return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)

    def create_head(self, solution: Array) -> Head:
        """Convert a (features, classes) solution to coefficients of the landmarks."""
        imagery, spatial = np.split(solution, [self._whitening.shape[1]])
        basis = self._spatial_basis
        term = basis._replace(coefficients=basis.coefficients @ spatial) if basis else None
        return Head(self._whitening @ imagery, term, self.unlabelled_contexts @ solution)

    def _scale(self, embeddings: Array) -> Array:
        used = np.flatnonzero(self._factors)
        columns = slice(used[0], used[-1] + 1)  # The blocks of each blend are adjacent.
        return embeddings[..., columns] * self._factors[columns]

    def _compute_kernel(self, scaled: Array) -> Array:
        exponents = scaled @ (2 * self.landmarks.T)
        exponents -= np.einsum("nd,nd->n", scaled, scaled)[:, None]
        exponents -= np.square(self.landmarks).sum(axis=1)
        return np.exp(exponents, out=exponents)

    def _transform(self, cells: CellSet) -> Array:
        scaled = self._scale(cells.embeddings)
        features = self._compute_kernel(scaled.reshape(-1, scaled.shape[2])) @ self._whitening
        features = features.reshape(*scaled.shape[:2], self._whitening.shape[1])
        if self._spatial_basis is None:
            return features
        spatial = self._spatial_basis(cells.coordinates)[:, None].repeat(scaled.shape[1], axis=1)
        return np.concatenate([features, spatial], axis=2)

    def _sample_landmarks(self, rng: np.random.Generator) -> Array:
        labelled, unlabelled, samples = self.dataset.labelled, self.dataset.unlabelled, self.samples
        counts = _LANDMARK_COUNTS[self.dataset.reader.scale.cell_px]
        rarity = samples.fractions @ (1 / (samples.weights @ samples.fractions + 1e-9))
        chances = (rarity * samples.weights)[:, None] * labelled.is_valid
        chances[samples.is_exact, 1:] = 0
        cells = labelled.embeddings.reshape(chances.size, -1)
        return np.vstack(
            [
                cells[_sample_indices(chances.ravel(), counts[0], rng)],
                unlabelled.embeddings[rng.permutation(len(unlabelled.embeddings))[: counts[1]], 0],
            ]
        )


def fit_head(features: KernelFeatures, config: HeadConfig, is_training: Array) -> Array:
    """Return the (features, classes) solution for the samples in the mask `is_training`."""
    samples = features.samples.take(is_training)
    is_exact = samples.is_exact
    priors = features.dataset.labelled.is_valid[is_training].astype(np.float32)
    priors[is_exact, 1:] = 0
    priors /= priors.sum(axis=1, keepdims=True)
    is_used = priors > 0
    used_cells = np.zeros(features.labelled.shape[:2], bool)
    used_cells[is_training] = is_used
    design = features.labelled[used_cells]
    class_count = samples.fractions.shape[1]

    is_positive = samples.kinds != TargetKind.ABSENCE
    prevalence = (samples.weights * is_positive) @ samples.fractions
    # Classes count equally. The floor keeps a trace of cover from dominating the fit.
    class_weights = 1 / np.maximum(prevalence, 0.005 * prevalence.sum() + 1e-9)
    class_weights *= (prevalence > 0) * prevalence.sum() / (class_weights @ prevalence + 1e-12)
    is_latent = not (is_exact & (samples.kinds == TargetKind.PRESENCE)).all()
    scores = np.zeros((*priors.shape, class_count), np.float32)
    for _ in range(_LATENT_ITERATIONS if is_latent else 1):
        masses = _assign_labels(samples, priors, scores) * samples.weights[:, None, None]
        system = _accumulate(design, masses[is_used] * class_weights)
        solution = _solve(*system, config.ridge)
        scores[is_used] = design @ solution
    if len(features.dataset.unlabelled.embeddings):
        centres, contexts = features.unlabelled_centres, features.unlabelled_contexts
        masses = _select_pseudo_labels((contexts if config.is_smoothed else centres) @ solution)
        is_selected = masses.any(axis=1)
        masses *= _PSEUDO_LABEL_WEIGHT * prevalence.sum()
        gram, moments = _accumulate(centres[is_selected], masses[is_selected])
        solution = _solve(system[0] + gram, system[1] + moments, config.ridge)
    return solution


def compute_softmax(logits: Array) -> Array:
    """Normalise along the last axis."""
    values = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return values / values.sum(axis=-1, keepdims=True)


def _assign_labels(samples: Samples, priors: Array, scores: Array) -> Array:
    """Return the (samples, cells, classes) posterior masses, which sum to 1 for each sample."""
    fractions, priors = samples.fractions[:, None], priors[..., None]
    likelihoods = compute_softmax(_LATENT_LOGIT_SCALE * scores) + np.float32(1e-6)
    # Within an error radius, the cells that are most like the class compete for its label.
    is_presence = samples.kinds == TargetKind.PRESENCE
    relative = scores[is_presence] - scores[is_presence].max(axis=1, keepdims=True)
    likelihoods[is_presence] = np.exp((_POSITION_LOGIT_SCALE * relative).clip(min=-20))
    is_absence = (samples.kinds == TargetKind.ABSENCE)[:, None, None]
    masses = priors * likelihoods * np.where(is_absence, 1 - fractions, fractions)
    # Sinkhorn scaling: each cell keeps its area, and each class its observed cover.
    if (is_cover := samples.kinds == TargetKind.COVER).any():
        plan, cover, areas = masses[is_cover], fractions[is_cover], priors[is_cover]
        for _ in range(_SINKHORN_ITERATIONS):
            plan *= cover / (plan.sum(axis=1, keepdims=True) + 1e-20)
            plan *= areas / (plan.sum(axis=2, keepdims=True) + 1e-20)
        masses[is_cover] = plan
    return masses / masses.sum(axis=(1, 2), keepdims=True)


def _select_pseudo_labels(scores: Array) -> Array:
    """Return (cells, classes) masses that sum to 1, on the most confident cells of each class."""
    probabilities = compute_softmax(_LATENT_LOGIT_SCALE / 2 * scores)
    classes, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    masses = np.zeros_like(scores)
    # Without this floor, a class that is mapped only on unfamiliar ground would confirm itself.
    is_confident = confidence >= np.quantile(confidence, _MIN_CONFIDENCE_QUANTILE)
    for index in np.unique(classes[is_confident]):
        threshold = np.quantile(confidence[classes == index], 1 - _PSEUDO_LABEL_FRACTION)
        is_selected = is_confident & (classes == index) & (confidence >= threshold)
        masses[is_selected, index] = is_selected.sum() ** (_PSEUDO_LABEL_EXPONENT - 1)
    return masses / masses.sum()


def _accumulate(design: Array, masses: Array) -> tuple[Array, Array]:
    """Return the normal equations for centred class indicators with (cells, classes) weights."""
    masses = masses.astype(np.float32)
    weights = masses.sum(axis=1, keepdims=True)
    weighted = design * np.sqrt(weights)
    return weighted.T @ weighted, design.T @ (masses - weights / masses.shape[1])


def _solve(gram: Array, moments: Array, ridge: float) -> Array:
    factor = linalg.cho_factor(gram + ridge * np.eye(len(gram)), check_finite=False)
    return linalg.cho_solve(factor, moments, check_finite=False).astype(np.float32)


def _invert_square_root(kernel: Array) -> Array:
    values, vectors = np.linalg.eigh(kernel.astype(float))
    is_kept = values > 1e-3
    return (vectors[:, is_kept] / np.sqrt(values[is_kept])).astype(np.float32)


def _sample_indices(weights: Array, count: int, rng: np.random.Generator) -> Array:
    chances = weights.astype(float) / weights.sum(dtype=float)
    return rng.choice(len(weights), min(count, int(np.count_nonzero(chances))), False, chances)
