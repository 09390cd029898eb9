"""Rows of features to learn from, and the ways to hold some of them out."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array

FOLDS = 5
_FEWEST_BLOCKS = 3 * FOLDS


class Examples(NamedTuple):
    """(n, features) values, with each row's class id, weight and (n, 2) place in metres."""

    features: Array
    ids: Array
    weights: Array
    places_m: Array

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.ids)

    def take(self, rows: Array) -> Examples:
        """Keep some rows."""
        return Examples._make(part[rows] for part in self)

    def thinned(self, most: int, rng: np.random.Generator) -> Examples:
        """Keep no more than a number of rows, at random."""
        return self.take(np.sort(rng.permutation(self.size)[:most]))


def random_folds(ids: Array, rng: np.random.Generator) -> Array:
    """Deal rows into folds at random, each class evenly, as the paper does."""
    folds = np.empty(len(ids), int)
    folds[np.lexsort((rng.random(len(ids)), ids))] = np.arange(len(ids)) % FOLDS
    return folds


def block_side_m(places_m: Array, wanted_m: float) -> float:
    """Return the side of the blocks: as wanted, unless too few would then hold anything."""
    side = max(min(wanted_m, np.ptp(places_m, axis=0).max()), 1e-6)
    enough = min(_FEWEST_BLOCKS, len(np.unique(places_m[:1000], axis=0)))
    while _blocks(places_m, side).max() + 1 < enough:
        side *= 0.8
    return float(side)


def block_folds(places_m: Array, side_m: float, rng: np.random.Generator) -> Array:
    """Deal whole squares of ground into folds, so that few neighbours end up on both sides."""
    blocks = _blocks(places_m, side_m)
    return rng.permutation(blocks.max() + 1)[blocks] % FOLDS


def _blocks(places_m: Array, side_m: float) -> Array:
    across, down = ((places_m - places_m.min(axis=0)) // side_m).T
    return np.unique(across * (down.max() + 1) + down, return_inverse=True)[1]
