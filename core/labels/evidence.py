"""The one form that every kind of label takes before it reaches training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Array
from ..geo.grid import Grid, Window
from ..survey.interpolation import ScoreSurface


class Marks(NamedTuple):
    """A class id per pixel, 0 for none, and its weight. A negative weight says: not this class."""

    ids: Array
    weights: Array


class LabelLayer(Protocol):
    """Anything that can mark pixels: a raster, polygons, a zone of complete labelling."""

    def marks(self, grid: Grid) -> Marks:
        """Return the marks at a grid's pixel centres."""

    def tiles(self, grid: Grid, side_px: int) -> list[Window]:
        """Return the tiles of a grid that may hold marks."""


@dataclass(frozen=True)
class ScoredAreas:
    """Quadrilaterals, such as footprints or tiles, with a presence score for each class.

    `corners` is (n, 4, 2) in the imagery's CRS. `scores` is (n, classes) from 0 to 1,
    with NaN where a class was not scored. `surface` spreads them over the ground.
    """

    corners: Array
    scores: Array
    surface: ScoreSurface


class PixelEvidence(NamedTuple):
    """What the label layers say about each pixel of a grid, with 0 for nothing."""

    ids: Array
    weights: Array
    rejected_ids: Array
    rejected_weights: Array


@dataclass(frozen=True)
class Evidence:
    """All that is known about one site. Later layers lie over earlier ones, and all over scores."""

    layers: Sequence[LabelLayer] = ()
    areas: ScoredAreas | None = None

    def combine(self, grid: Grid) -> PixelEvidence:
        """Combine the label layers on a grid, with (n, rows, cols) rejections, the latest first."""
        ids, weights = np.zeros(grid.shape, np.uint8), np.zeros(grid.shape, np.float32)
        rejections: list[Marks] = []
        for layer in self.layers:
            marks = layer.marks(grid)
            says_yes = (marks.ids > 0) & (marks.weights > 0)
            says_no = (marks.ids > 0) & (marks.weights < 0)
            ids[says_yes], weights[says_yes] = marks.ids[says_yes], marks.weights[says_yes]
            # A later mark of a class overrules the earlier ones of that class.
            for earlier in rejections:
                earlier.ids[(says_yes | says_no) & (earlier.ids == marks.ids)] = 0
            if says_no.any():
                ids[says_no & (ids == marks.ids)] = 0
                rejected = (marks.ids * says_no).astype(np.uint8)
                rejections.insert(0, Marks(rejected, -marks.weights.astype(np.float32)))
        rejections = rejections or [Marks(np.zeros_like(ids), np.zeros_like(weights))]
        return PixelEvidence(ids, weights * (ids > 0), *_compact_rejections(rejections))

    def pixels(self, grid: Grid) -> PixelEvidence:
        """Combine the label layers on a grid, with one rejected class for each pixel.

        Where several are rejected they alternate from pixel to pixel, so training sees them all.
        """
        ids, weights, rejected, rejected_weights = self.combine(grid)
        if len(rejected) > 1:
            counts = np.maximum(np.count_nonzero(rejected, axis=0), 1)
            ranks = (np.indices(grid.shape).sum(axis=0) % counts)[None]
            rejected = np.take_along_axis(rejected, ranks, 0)
            rejected_weights = np.take_along_axis(rejected_weights, ranks, 0)
        return PixelEvidence(ids, weights, rejected[0], rejected_weights[0])


def _compact_rejections(rejections: Sequence[Marks]) -> Marks:
    """Stack each pixel's rejections in as few planes as possible, keeping their order."""
    if len(rejections) == 1:
        ids, weights = rejections[0]
        return Marks(ids[None], np.where(ids > 0, weights, 0)[None])
    plane_count = np.count_nonzero([marks.ids for marks in rejections], axis=0).max(initial=1)
    shape = plane_count, *rejections[0].ids.shape
    stacked = Marks(np.zeros(shape, np.uint8), np.zeros(shape, np.float32))
    ranks = np.zeros(shape[1:], np.uint8)
    for marks in rejections:
        pixels = np.nonzero(marks.ids)
        stacked.ids[ranks[pixels], *pixels] = marks.ids[pixels]
        stacked.weights[ranks[pixels], *pixels] = marks.weights[pixels]
        ranks[pixels] += 1
    return stacked
