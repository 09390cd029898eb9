"""Rank the candidates of a search, and learn from each one that is accepted or rejected."""

from collections.abc import Mapping, Sequence

import numpy as np
import shapely

from ..arrays import Array
from .appearance import Looks
from .outliner import iou
from .search import Candidate

_TRAIT_WEIGHTS = {"meaning": 0.55, "texture": 0.18, "colour": 0.18, "shape": 0.09}
# How far one verdict may be mistaken, against a verdict's worth of 1.
_NOISE = 0.3
# Sharing this much of the smaller, two outlines are of one object.
_SAME_OBJECT = 0.3
# A rejected outline rules out its near copies, but not a part or the whole of the same object.
_SAME_OUTLINE_IOU = 0.6


class Ranking:
    """A Gaussian process over the candidates' looks, whose prior is the search's own opinion."""

    def __init__(self, candidates: Sequence[Candidate], examples: Sequence[Looks]) -> None:
        self.polygons = np.array([candidate.polygon for candidate in candidates], object)
        self._index = shapely.STRtree(self.polygons)
        groups = zip(*(candidate.looks for candidate in candidates), *examples, strict=True)
        self._traits = np.hstack(
            [
                _standardised(np.array(group, np.float32), _TRAIT_WEIGHTS[name])
                for group, name in zip(groups, Looks._fields, strict=True)
            ]
        )
        self._lengths = np.square(self._traits).sum(axis=1)
        self._prior = np.array([*(c.promise for c in candidates), *[0.0] * len(examples)])
        self._examples = dict.fromkeys(range(len(candidates), len(self._prior)), True)

    def best(
        self, verdicts: Mapping[int, bool], taken: Sequence[shapely.Geometry], count: int
    ) -> list[int]:
        """Return the likeliest undecided candidates that overlap neither each other nor `taken`."""
        known = {**self._examples, **verdicts}
        rows = list(known)
        products = self._traits @ self._traits[rows].T
        kernel = np.exp(2 * products - self._lengths[:, None] - self._lengths[rows])
        surprises = np.array(list(known.values())) - self._prior[rows]
        weights = np.linalg.solve(kernel[rows] + _NOISE * np.eye(len(rows)), surprises)
        scores = (self._prior + kernel @ weights)[: len(self.polygons)]

        is_open = np.ones(len(self.polygons), bool)
        accepted = self.polygons[[row for row, verdict in verdicts.items() if verdict]]
        is_open[self._same_objects([*taken, *accepted])] = False
        rejected = self.polygons[[row for row, verdict in verdicts.items() if not verdict]]
        first, second = self._index.query(rejected, "intersects")
        is_open[second[iou(rejected[first], self.polygons[second]) > _SAME_OUTLINE_IOU]] = False
        chosen: list[int] = []
        while len(chosen) < count and is_open.any():
            chosen.append(int(np.where(is_open, scores, -np.inf).argmax()))
            is_open[self._same_objects([self.polygons[chosen[-1]]])] = False
        return chosen

    def _same_objects(self, polygons: Sequence[shapely.Geometry]) -> Array:
        shapes = np.array(polygons, object)
        first, second = self._index.query(shapes, "intersects")
        pair = shapes[first], self.polygons[second]
        shared = shapely.area(shapely.intersection(*pair))
        return second[shared > _SAME_OBJECT * np.minimum(*map(shapely.area, pair))]


def _standardised(traits: Array, weight: float) -> Array:
    """Scale a group of traits so that two random objects are `weight` apart, squared."""
    scale = np.sqrt(weight / max(2 * traits.shape[1], 1), dtype=np.float32)
    return (traits - traits.mean(axis=0)) / (traits.std(axis=0) + 1e-6) * scale
