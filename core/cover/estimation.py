"""Areas corrected for a map's errors: the stratified estimator of Olofsson et al. (2014)."""

import numpy as np

from ..arrays import Array
from ..results.metrics import ratio

Z_95 = 1.96
# A stratum needs this many points for a variance.
MIN_STRATUM_POINTS = 2


def adjusted(counts: Array, mapped_m2: Array) -> dict[str, Array]:
    """Return each class's figures, given points by (mapped class, true class).

    The strata are the mapped classes. The numbers are those of the paper's equations.
    A stratum with no point is taken as mapped. One with too few for a variance widens each
    interval by the most that it could add to or take from that class.
    """
    points, total_m2 = counts.sum(axis=1, keepdims=True), mapped_m2.sum()
    shares = np.where(points > 0, counts / np.maximum(points, 1), np.eye(len(counts)))
    spreads = shares * (1 - shares) / np.maximum(points - 1, 1)
    areas, variances = mapped_m2[:, None] * shares, mapped_m2[:, None] ** 2 * spreads
    area, error = areas.sum(axis=0), np.sqrt(variances.sum(axis=0))  # 9 and 10
    producers, own = ratio(areas.diagonal(), area), variances.diagonal()
    missed = variances.sum(axis=0) - own
    is_sampled = np.where(points[:, 0] > 0, 1, np.nan)
    is_thin = points[:, 0] < MIN_STRATUM_POINTS
    max_loss_m2 = areas[is_thin].sum(axis=0)
    max_gain_m2 = mapped_m2[is_thin].sum() - max_loss_m2
    is_assessed = np.where((points[:, 0] > 0) | (mapped_m2 == 0), 1, np.nan)
    return {
        "mapped_m2": mapped_m2,
        "adjusted_m2": area,
        "adjusted_se": error,
        "low_95_m2": np.maximum(area - Z_95 * error - max_loss_m2, 0),
        "high_95_m2": np.minimum(area + Z_95 * error + max_gain_m2, total_m2),
        "points_mapped": points[:, 0],
        "points_true": counts.sum(axis=0),
        "users_accuracy": shares.diagonal() * is_sampled,
        "users_se": np.where(is_thin, np.nan, np.sqrt(spreads.diagonal())),  # 6
        "producers_accuracy": producers * is_assessed,
        "producers_se": is_assessed
        * ratio(np.sqrt((1 - producers) ** 2 * own + producers**2 * missed), area),  # 7
    }


def overall_accuracy(figures: dict[str, Array]) -> tuple[float, float]:
    """Return the accuracy of the sampled strata, and its standard error (equations 1 and 5)."""
    weights = figures["mapped_m2"] * (figures["points_mapped"] > 0)
    weights = weights / weights.sum()
    variance = np.nansum((weights * figures["users_se"]) ** 2)
    return float(np.nansum(weights * figures["users_accuracy"])), float(np.sqrt(variance))
