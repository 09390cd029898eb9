"""Label sources: points, lines, quadrats and labelled pixels, as targets on a raster grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import Protocol, Self

import numpy as np
import shapely

from ..arrays import Array
from ..classes import Legend
from ..geo.grid import Grid, Window
from ..geo.shapes import Shapes
from ..geo.vector import Features
from .evidence import Evidence

# The number of positions that represent a quadrat or an error radius.
SUPPORT_SIZE = 32
_MAX_POINTS_PER_LINE = 200
_MAX_SCANNED_PIXELS = 16_000_000
_MAX_PIXELS_PER_CLASS = 150
_SCAN_TILE_PX = 1024
_PLASTIC_NUMBER = 1.324717957  # Generates the R2 low-discrepancy sequence.


class TargetKind(IntEnum):
    """What a target states about its support."""

    PRESENCE = 0  # The class occurs somewhere in the support.
    COVER = 1  # The classes cover these fractions of the support.
    ABSENCE = 2  # The class does not occur at the centre.


@dataclass(frozen=True)
class Targets:
    """Observations on one grid, a row each.

    `centres` are (n, 2) pixel positions, and `offsets` the (n, SUPPORT_SIZE, 2) pixel offsets of
    the support, which are 0 for an exact position. `fractions` is (n, classes), one-hot unless the
    kind is COVER. `rows` are the data rows in the source, from 1, or 0 for a sampled pixel.
    """

    kinds: Array
    centres: Array
    offsets: Array
    fractions: Array
    weights: Array
    rows: Array

    def __len__(self) -> int:
        return len(self.kinds)

    @property
    def has_cover(self) -> bool:
        """Whether any target is a quadrat."""
        return bool((self.kinds == TargetKind.COVER).any())

    @property
    def is_exact(self) -> Array:
        """Which targets have no support beyond their centre."""
        return ~self.offsets.any(axis=(1, 2))

    def take(self, indices: Array) -> Self:
        """Return the rows that an index array or a mask selects."""
        return replace(self, **{f.name: getattr(self, f.name)[indices] for f in fields(self)})

    @staticmethod
    def concatenate(parts: Sequence[Targets]) -> Targets:
        """Join targets that have the same classes."""
        return Targets(
            *(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Targets))
        )


class LabelSource(Protocol):
    """Anything that states which classes occur where."""

    @property
    def name(self) -> str:
        """The file name, for messages."""

    def read_targets(self, grid: Grid, legend: Legend) -> Targets:
        """Return the targets in the pixels of `grid`, including any that lie outside it."""


@dataclass(frozen=True)
class PointLabels:
    """Points and lines, with a class id, a signed weight and a data row per feature."""

    features: Features
    class_ids: Array
    weights: Array
    rows: Array
    position_error_m: float

    @property
    def name(self) -> str:
        """The file name, for messages."""
        return self.features.name

    def read_targets(self, grid: Grid, legend: Legend) -> Targets:
        """Return a target per point, and targets at even intervals along each line."""
        parts, indices = shapely.get_parts(_to_pixels(self.features, grid), return_index=True)
        counts = np.ceil(np.nan_to_num(shapely.length(parts))).clip(1, _MAX_POINTS_PER_LINE)
        counts = counts.astype(int)
        points, indices = parts.repeat(counts), indices.repeat(counts)
        steps = np.arange(len(points)) - (counts.cumsum() - counts).repeat(counts) + 0.5
        is_line = shapely.length(points) > 0
        points[is_line] = shapely.line_interpolate_point(
            points[is_line], (steps / counts.repeat(counts))[is_line], normalized=True
        )
        offsets = _get_disc_offsets(self.position_error_m, grid)
        return _create_class_targets(
            _get_centres(points),
            offsets,
            self.class_ids[indices],
            self.weights[indices],
            self.rows[indices],
            legend,
        )


@dataclass(frozen=True)
class CoverLabels:
    """Quadrats with (n, classes) `cover` fractions. A point is the centre of a square quadrat."""

    name: str
    features: Features  # With the field data_row.
    cover: Array
    quadrat_size_m: float
    position_error_m: float

    def read_targets(self, grid: Grid, legend: Legend) -> Targets:
        """Return a target per quadrat, whose support is widened by the position error."""
        geometries = _to_pixels(self.features, grid)
        centres = _get_centres(geometries)
        square = (_get_unit_square_points(SUPPORT_SIZE) - 0.5) * self.quadrat_size_m
        offsets = np.tile(square @ np.linalg.inv(grid.central_metres()).T, (len(centres), 1, 1))
        candidates = _get_unit_square_points(8 * SUPPORT_SIZE)
        for index in np.flatnonzero(shapely.area(geometries) > 0):
            envelope = shapely.get_coordinates(shapely.oriented_envelope(geometries[index]))
            points = envelope[0] + candidates @ (envelope[[1, 3]] - envelope[0])
            points = points[shapely.contains_xy(geometries[index], *points.T)]
            if len(points):
                offsets[index] = np.resize(points, (SUPPORT_SIZE, 2)) - centres[index]
        errors = np.random.default_rng(0).permutation(
            _get_disc_offsets(self.position_error_m, grid)
        )
        kinds = np.full(len(centres), TargetKind.COVER)
        offsets = (offsets + errors).astype(np.float32)
        rows = self.features.fields["data_row"]
        return Targets(kinds, centres, offsets, self.cover, np.ones(len(centres)), rows)


@dataclass(frozen=True)
class PixelLabels:
    """The class rasters and polygons of one image."""

    name: str
    evidence: Evidence
    seed: int

    def read_targets(self, grid: Grid, legend: Legend) -> Targets:
        """Return a uniform sample of each class's labelled pixels, and of its rejected ones."""
        rng = np.random.default_rng(self.seed)
        labelled_area = sum(tile.area for tile in self._list_tiles(grid))
        stride = max(math.ceil(math.sqrt(labelled_area / _MAX_SCANNED_PIXELS)), 1)
        cells = grid.coarsened(stride)
        # Columns: random priority, column, row, signed class id, weight.
        records = np.empty((0, 5))
        for tile in self._list_tiles(cells):
            labels = self.evidence.pixels(cells.part(tile))
            signed_ids = np.where(labels.ids, labels.ids, -labels.rejected_ids.astype(np.int16))
            weights = np.where(labels.ids, labels.weights, -labels.rejected_weights)
            for signed_id in np.unique(signed_ids[signed_ids != 0]):
                indices = np.flatnonzero(signed_ids == signed_id)
                priorities = rng.random(len(indices))
                first = np.argpartition(priorities, min(_MAX_PIXELS_PER_CLASS, len(indices)) - 1)
                first = first[:_MAX_PIXELS_PER_CLASS]
                rows, cols = np.divmod(indices[first], tile.width)
                columns = [priorities[first], cols + tile.col, rows + tile.row]
                columns += [signed_ids[rows, cols], weights[rows, cols]]
                records = np.vstack([records, np.column_stack(columns)])
        records = records[np.lexsort((records[:, 0], records[:, 3]))]
        ranks = np.arange(len(records)) - np.searchsorted(records[:, 3], records[:, 3])
        records = records[ranks < _MAX_PIXELS_PER_CLASS]
        return _create_class_targets(
            (records[:, 1:3] + 0.5) * stride,
            np.zeros((SUPPORT_SIZE, 2)),
            np.abs(records[:, 3]),
            records[:, 4],
            np.zeros(len(records), int),
            legend,
        )

    def _list_tiles(self, grid: Grid) -> list[Window]:
        return sorted(
            {t for layer in self.evidence.layers for t in layer.tiles(grid, _SCAN_TILE_PX)}
        )


def _create_class_targets(
    centres: Array, offsets: Array, class_ids: Array, weights: Array, rows: Array, legend: Legend
) -> Targets:
    """A negative weight makes a target an ABSENCE."""
    return Targets(
        np.where(weights < 0, TargetKind.ABSENCE, TargetKind.PRESENCE),
        centres,
        np.broadcast_to(offsets.astype(np.float32), (len(centres), SUPPORT_SIZE, 2)),
        (class_ids[:, None] == np.array(legend.ids)).astype(np.float32),
        np.abs(weights),
        rows,
    )


def _to_pixels(features: Features, grid: Grid) -> Array:
    geometries = Shapes(features, grid).geometries
    return shapely.transform(geometries, lambda points: grid.to_pixels(points, None))


def _get_centres(geometries: Array) -> Array:
    return shapely.bounds(shapely.centroid(geometries))[:, :2]


def _get_unit_square_points(count: int) -> Array:
    """Return (count, 2) points, of which every prefix covers the unit square evenly."""
    return (0.5 + np.arange(count)[:, None] / _PLASTIC_NUMBER ** np.array([1, 2])) % 1


def _get_disc_offsets(radius_m: float, grid: Grid) -> Array:
    """Return (SUPPORT_SIZE, 2) pixel offsets that cover a disc evenly, its centre first."""
    area_fractions, turns = ((_get_unit_square_points(SUPPORT_SIZE) + 0.5) % 1).T
    points = radius_m * np.sqrt(area_fractions) * np.exp(2j * np.pi * turns)
    return np.column_stack([points.real, points.imag]) @ np.linalg.inv(grid.central_metres()).T
