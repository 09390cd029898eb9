"""Turn the head's scores into probabilities and classes, using held-out scores."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ...core.arrays import Array
from ...core.datasets.samples import Samples
from .head import compute_softmax

_LOG_SCALE_BOUNDS = (np.log(0.5), np.log(30))
_MAX_AREA_RATIO = 1.2
_OFFSET_STEPS = np.geomspace(0.02, 0.0002, 300)


class Calibration(NamedTuple):
    """Probabilities are softmax(`scale` * scores + `bias`).

    The mapped class is the one with the highest scores + `offsets`.
    """

    scale: float
    bias: Array
    offsets: Array

    @property
    def thresholds(self) -> Array:
        """The divisors of the probabilities that give the same classes as `offsets`."""
        logarithms = self.bias - self.scale * self.offsets
        return np.exp(logarithms - logarithms.max())

    def predict_fractions(self, scores: Array, cell_weights: Array) -> tuple[Array, Array]:
        """Average (samples, cells, classes) scores into probabilities and into mapped fractions."""
        probabilities = compute_softmax(self.scale * scores + self.bias)
        mapped = np.eye(len(self.bias))[(scores + self.offsets).argmax(axis=2)]
        weights = cell_weights[..., None]
        return (weights * probabilities).sum(axis=1), (weights * mapped).sum(axis=1)


def fit_calibration(samples: Samples, scores: Array, cell_weights: Array) -> Calibration:
    """Fit to held-out (samples, cells, classes) `scores`, whose `cell_weights` sum to 1 per sample.

    Points say nothing about prevalence, as people often record equally many of each class. So only
    quadrats set `bias`.
    """
    weights = samples.assessment_weights / samples.assessment_weights.sum()
    is_cover, class_count = samples.has_cover, scores.shape[2]

    def compute_loss(parameters: Array) -> tuple[float, Array]:
        logits = np.exp(parameters[0]) * scores
        probabilities = compute_softmax(logits + parameters[1:])
        masses = cell_weights[..., None] * probabilities
        means = masses.sum(axis=1) + 1e-9
        shares = masses * (weights[:, None] * samples.fractions / means)[:, None]
        gradient = probabilities * shares.sum(axis=2, keepdims=True) - shares
        loss = -weights @ (samples.fractions * np.log(means)).sum(axis=1)
        return loss, np.append((gradient * logits).sum(), gradient.sum(axis=(0, 1)))

    bounds = [_LOG_SCALE_BOUNDS, *[(-15, 15) if is_cover else (0, 0)] * class_count]
    start = np.append(np.log(5), np.zeros(class_count))
    parameters = minimize(compute_loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(float(np.exp(parameters[0])), parameters[1:], np.zeros(class_count))


def limit_mapped_cover(calibration: Calibration, scores: Array) -> Calibration:
    """Lower the offset of each class whose mapped area far exceeds its predicted cover.

    The head weights classes equally, which finds rare ones but can overstate their area. `scores`
    are (cells, classes), at a uniform sample of the map.
    """
    expected = compute_softmax(calibration.scale * scores + calibration.bias).sum(axis=0)
    offsets = calibration.offsets.copy()
    for step in _OFFSET_STEPS:
        counts = np.bincount((scores + offsets).argmax(axis=1), minlength=len(offsets))
        offsets -= step * (counts > _MAX_AREA_RATIO * expected)
    return calibration._replace(offsets=offsets)
