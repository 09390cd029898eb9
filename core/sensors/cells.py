"""Gather a sensor's features: at the truth points, and under the teacher's map."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ...progress import Progress
from ..arrays import Array
from ..geo.grid import Grid
from ..geo.points import values_at
from ..raster.classmap import ClassRaster
from ..review.confidence import Confidence
from .examples import Examples
from .stack import FeatureStack

# More rows than this no longer make a better forest.
MOST_CELLS = 200_000


@dataclass(frozen=True)
class Teacher:
    """A map whose opinion of a cell is taken at `samples` points along each side."""

    classes: ClassRaster
    confidence: Confidence | None
    samples: int

    def opinion(self, grid: Grid, cols: Array, rows: Array) -> tuple[Array, Array]:
        """Return the leading class of some cells, and the share and confidence behind it."""
        fine = grid.resized(self.samples * grid.width, self.samples * grid.height)

        def per_cell(values: Array) -> Array:
            blocks = values.reshape(grid.height, self.samples, grid.width, self.samples)
            return blocks[rows, :, cols].reshape(len(rows), self.samples**2)

        ids = per_cell(self.classes.sample(fine))
        weights = (ids > 0) / self.samples**2
        if self.confidence:
            weights *= np.nan_to_num(per_cell(self.confidence.sample(fine))).clip(0, 1)
        support = np.einsum("nij,nj->ni", ids[:, :, None] == ids[:, None], weights)
        return ids[np.arange(len(ids)), support.argmax(axis=1)], support.max(axis=1)


class Cells(NamedTuple):
    """A sample of the cells that the teacher labels, and one of all, where an id may be 0."""

    taught: Examples
    everywhere: Examples
    near_points: int


def at_points(stack: FeatureStack, grid: Grid, pixels: Array, ids: Array) -> Examples:
    """Return the features at those of (n, 2) positions on `grid` that have data."""
    blank = np.full(len(stack.feature_names), np.nan, np.float32).tolist()
    features = values_at(lambda window: stack.read(grid, window).pixels, grid, pixels, blank)
    examples = Examples(features.astype(np.float32), ids, np.ones(len(ids)), _metres(grid, pixels))
    return examples.take(np.flatnonzero(~np.isnan(features).all(axis=1)))


def gather_cells(
    stack: FeatureStack,
    grid: Grid,
    teacher: Teacher,
    points_px: Array,
    clearance_m: float,
    seed: int,
    progress: Progress,
) -> Cells:
    """Go once over the raster. No cell within `clearance_m` of a truth point is taught."""
    points = KDTree(_metres(grid, points_px[np.isfinite(points_px).all(axis=1)]))
    rng, near_points = np.random.default_rng(seed), 0
    taught, everywhere = _Reservoir(rng), _Reservoir(rng)
    clearance_m *= 1 + 1e-4  # A cell at just that distance is left out, whatever the rounding.
    covered = grid.window_of(teacher.classes.grid)
    for tile in progress.track(stack.tiles(grid)):
        features, valid = stack.read(grid, tile)
        rows, cols = np.nonzero(valid)
        ids, weights = np.zeros(len(rows), int), np.zeros(len(rows))
        places_m = _metres(grid, np.column_stack([cols, rows]) + 0.5 + tile[:2])
        if len(rows) and tile.clipped(covered).area:
            ids, weights = teacher.opinion(grid.part(tile), cols, rows)
        cells = Examples(features[:, valid].T, ids * (weights > 0), weights, places_m)
        everywhere.offer(cells)
        cells = cells.take(weights > 0)
        distance_m = points.query(cells.places_m, distance_upper_bound=clearance_m + 1)[0]
        taught.offer(cells.take(distance_m > clearance_m))
        near_points += int((distance_m <= clearance_m).sum())
    return Cells(taught.examples, everywhere.examples, near_points)


class _Reservoir:
    """Keeps an even sample of all that it is offered: the rows with the lowest random keys."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._keys, self._highest = rng, np.empty(0), 1.0
        self._parts: list[Examples] = []

    def offer(self, examples: Examples) -> None:
        keys = self._rng.random(examples.size)
        self._parts.append(examples.take(keys < self._highest))
        self._keys = np.append(self._keys, keys[keys < self._highest])
        if len(self._keys) > 2 * MOST_CELLS:
            self._shrink()

    @property
    def examples(self) -> Examples:
        self._shrink()
        return self._parts[0]

    def _shrink(self) -> None:
        joined = Examples._make(map(np.concatenate, zip(*self._parts, strict=True)))
        if joined.size > MOST_CELLS:
            self._highest = np.partition(self._keys, MOST_CELLS)[MOST_CELLS]
        kept = self._keys < self._highest
        self._parts, self._keys = [joined.take(kept)], self._keys[kept]


def _metres(grid: Grid, pixels: Array) -> Array:
    return pixels @ grid.central_metres().T
