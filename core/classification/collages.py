"""Example photos joined four at a time, to teach where one class ends and the next begins.

A token of a drone image has neighbours of other classes, which no example photo shows.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .augmentation import augmented
from .examples import Examples
from .pictures import Source, digest, seeded
from .view import PATCH_PX, View

_TOKENS_PER_COLLAGE = 32
# Small collages are cheap and hold few tokens, so there are more of them.
_TOKENS_TO_SEE = 30_000
_MOST_COLLAGES, _MOST_PER_EXAMPLE = 1200, 6
_FEWEST_PER_CLASS = 20
_SAME_PHOTO_CHANCE = 0.4


class Collage(NamedTuple):
    """Pieces of four pictures, and which of its tokens to learn from, with their classes."""

    identity: str
    sources: list[Source]
    quarters: Array
    tokens: Array
    columns: Array

    def pixels(self, view: View, level: str) -> Array:
        """Return it, with its pieces augmented, as (3, side, side) bytes."""
        rng = seeded(self.identity)
        result = np.empty((3, view.height_px, view.width_px), np.uint8)
        owners = self.quarters.repeat(PATCH_PX, 0).repeat(PATCH_PX, 1)
        for quarter in np.unique(self.quarters):
            photo = augmented(self.sources[quarter], view, level, False, rng)
            rows, cols = (np.flatnonzero((owners == quarter).any(axis=a)) for a in (1, 0))
            top, left = rng.integers(0, view.width_px + 1 - np.array([len(rows), len(cols)]))
            piece = photo[:, top : top + len(rows), left : left + len(cols)]
            result[:, rows[0] : rows[-1] + 1, cols[0] : cols[-1] + 1] = piece
        return result


def collages(examples: Examples, side_px: int) -> list[Collage]:
    """Plan collages from single-label examples.

    Partners are neighbours in the order of a hash. So adding or moving a photo changes
    few collages, and the rest stay cached.
    """
    identities = [source.identity() for source in examples.sources]
    columns, side = examples.targets.argmax(axis=1), side_px // PATCH_PX
    most = min(_MOST_COLLAGES, _MOST_PER_EXAMPLE * len(examples))
    wanted = min(max(len(examples) / 2, _TOKENS_TO_SEE / side**2), most)
    per_class = max(math.ceil(wanted / len(examples.legend)), _FEWEST_PER_CLASS)
    planned: list[Collage] = []
    counts, turn = np.zeros(len(examples.legend), int), 0
    while counts[columns].min() < per_class:
        order = np.argsort([digest(f"{turn} {identity}") for identity in identities])
        for place, row in enumerate(order):
            if counts[columns[row]] < per_class:
                counts[columns[row]] += 1
                rows = order.take(range(place, place + 4), mode="wrap")
                identity = f"collage {turn} {[identities[own] for own in rows]}"
                sources = [examples.sources[own] for own in rows]
                planned.append(_laid_out(identity, sources, columns[rows], side))
        turn += 1
    return planned


def _laid_out(identity: str, sources: Sequence[Source], columns: Array, side: int) -> Collage:
    rng = seeded(f"layout {identity}")
    chosen = np.where(rng.random(4) < _SAME_PHOTO_CHANCE, 0, np.arange(4))[rng.permutation(4)]
    row, col = rng.integers(0, side, 2)
    quarters = 2 * (np.arange(side)[:, None] >= row) + (np.arange(side) >= col)
    tokens = rng.permutation(side**2)[:_TOKENS_PER_COLLAGE]
    owners = chosen[quarters.ravel()[tokens]]
    return Collage(identity, [sources[own] for own in chosen], quarters, tokens, columns[owners])
