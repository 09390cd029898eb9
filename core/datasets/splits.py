"""Spatial groups and cross-validation folds for (n, 2) planar sample coordinates."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..arrays import Array

FOLD_COUNT = 10
# Both divide the longer side of the samples' bounding box.
_LINKAGE_CELL_COUNT, _GROUP_BLOCK_COUNT = 128, 8
_MIN_CLUSTER_SIZE = 4
_BLOCK_COUNTS = (256, 128, 64, 45, 32, 23, 16, 11, 8, 6, 4, 3)
_MIN_FOLD_COUNT = 4
_MAX_FOLD_FRACTION = 0.5


class SpatialFolds(NamedTuple):
    """The fold of each sample, and the distances that chose it, in the coordinates' unit.

    `block_size` is 0 where single samples are held out. The two distances are medians, to the
    nearest training sample: from a held-out sample, and from a mapped pixel.
    """

    indices: Array
    block_size: float
    test_distance: float
    map_distance: float


def group_samples(coordinates: Array) -> Array:
    """Return a group index per sample.

    A scattered sample is a group of its own. A chain or cluster of close samples, such as a
    transect, forms one group in each block that it crosses.
    """
    if not len(coordinates):
        return np.empty(0, int)
    cells = _get_block_indices(coordinates, _LINKAGE_CELL_COUNT)
    is_occupied = np.zeros((_LINKAGE_CELL_COUNT, _LINKAGE_CELL_COUNT), bool)
    is_occupied[*cells.T] = True
    clusters = ndimage.label(is_occupied, np.ones((3, 3)))[0][*cells.T]
    is_scattered = np.bincount(clusters)[clusters] < _MIN_CLUSTER_SIZE
    clusters = np.where(is_scattered, -1 - np.arange(len(clusters)), clusters)
    return index_rows(
        np.column_stack([clusters, _get_block_indices(coordinates, _GROUP_BLOCK_COUNT)])
    )


def create_spatial_folds(
    coordinates: Array, weights: Array, map_coordinates: Array, rng: np.random.Generator
) -> SpatialFolds:
    """Choose folds by k-fold nearest neighbour distance matching (Linnenbrink et al., 2024).

    Of several block sizes, take the one whose test-to-training distances have the smallest
    Wasserstein distance to those from `map_coordinates` to the samples.
    """
    quantiles = np.linspace(0.01, 0.99, 99)
    map_distances = np.quantile(KDTree(coordinates).query(map_coordinates)[0], quantiles)
    extent = float(np.ptp(coordinates, axis=0).max())
    partitions = {0.0: index_rows(coordinates)} | {
        extent / count: index_rows(_get_block_indices(coordinates, count))
        for count in _BLOCK_COUNTS
    }
    if not extent:
        partitions = {0.0: np.arange(len(coordinates))}
    candidates: list[tuple[float, SpatialFolds]] = []
    for block_size, blocks in partitions.items():
        folds = _assign_blocks(blocks, weights, rng)
        fold_fractions = np.bincount(folds, weights) / weights.sum()
        is_unbalanced = fold_fractions.max() > _MAX_FOLD_FRACTION
        if candidates and (len(fold_fractions) < _MIN_FOLD_COUNT or is_unbalanced):
            continue
        distances = find_nearest_in_other_folds(coordinates, folds)[0]
        distances = np.quantile(distances, quantiles, weights=weights, method="inverted_cdf")
        medians = float(np.median(distances)), float(np.median(map_distances))
        mismatch = np.abs(distances - map_distances).mean()
        candidates.append((mismatch, SpatialFolds(folds, block_size, *medians)))
    return min(candidates, key=lambda candidate: candidate[0])[1]


def find_nearest_in_other_folds(points: Array, folds: Array) -> tuple[Array, Array]:
    """Return the distance to, and the index of, each point's nearest point in another fold."""
    distances, indices = np.zeros(len(points)), np.arange(len(points))
    for fold in np.unique(folds):
        if len(others := np.flatnonzero(folds != fold)):
            distances[folds == fold], nearest = KDTree(points[others]).query(points[folds == fold])
            indices[folds == fold] = others[nearest]
    return distances, indices


def index_rows(keys: Array) -> Array:
    """Number the distinct rows of an (n, d) array from 0."""
    return np.unique(keys, axis=0, return_inverse=True)[1].ravel()


def _get_block_indices(coordinates: Array, block_count: int) -> Array:
    extent = np.ptp(coordinates, axis=0).max() or 1
    scaled = (coordinates - coordinates.min(axis=0)) / extent * block_count
    return scaled.astype(int).clip(max=block_count - 1)


def _assign_blocks(blocks: Array, weights: Array, rng: np.random.Generator) -> Array:
    """Give each block, heaviest first, to the lightest fold."""
    block_weights = np.bincount(blocks, weights)
    fold_weights = np.zeros(min(FOLD_COUNT, len(block_weights)))
    fold_of_block = np.empty(len(block_weights), int)
    for block in np.lexsort((rng.random(len(block_weights)), -block_weights)):
        fold_of_block[block] = fold_weights.argmin()
        fold_weights[fold_of_block[block]] += block_weights[block]
    return fold_of_block[blocks]
