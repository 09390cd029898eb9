"""Scores between the frames of a survey."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from affine import Affine
from scipy.spatial import Delaunay, KDTree, QhullError

from ...errors import UserError
from ..arrays import Array
from ..geo import crs as crs_tools
from ..geo.grid import Grid, Window

# Wide enough to bridge one or two missed transects.
GAP_IN_TRANSECTS = 3


class _Mesh(Delaunay):
    """SciPy's triangulation, with the slowest part of its first search done in bulk."""

    @cached_property
    def transform(self) -> Array:
        """Each triangle's barycentric transform, for which SciPy calls LAPACK one by one."""
        corners = self.points[self.simplices]
        (a, c), (b, d) = (corners[:, :2] - corners[:, 2:]).transpose(1, 2, 0)
        determinant = a * d - b * c
        is_flat = np.abs(determinant) <= 1e-12 * (a * a + b * b + c * c + d * d)
        result = np.empty((len(corners), 3, 2))
        result[:, :2] = np.stack([d, -b, -c, a], 1).reshape(-1, 2, 2)
        result[:, :2] /= np.where(is_flat, np.nan, determinant)[:, None, None]
        result[:, 2] = corners[:, 2]
        return result


class Triangulation:
    """One survey's frames, joined into triangles once for all classes."""

    def __init__(
        self, crs: str, points_m: Array, scores: Array, max_gap_m: float | None, reach_m: float = 0
    ) -> None:
        """Take (n, 2) positions in a metric CRS and their (n, classes) scores.

        With `reach_m`, the radius that a frame sees, scores go only where some frame
        looked, and there they go even with no triangle.
        """
        self.crs, self._reach_m = crs, reach_m
        # Qhull drops most points when coordinates are large compared with their spacing.
        self._origin = points_m.mean(axis=0)
        self._track = points_m - self._origin
        self._points, self._scores = _average_repeats(self._track, scores)
        try:
            self._mesh: _Mesh | None = _Mesh(self._points)
        except QhullError:  # Fewer than three frames, or all on one line.
            self._mesh = None
        triangles = np.empty((0, 3), int) if self._mesh is None else self._mesh.simplices
        corners = self._points[triangles]
        longest_m = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
        if max_gap_m is None:
            # The longest side of a typical triangle spans two transects.
            max_gap_m = GAP_IN_TRANSECTS * float(np.median(longest_m)) if len(corners) else 0.0
        self.max_gap_m = max_gap_m
        self._bridged = longest_m <= max_gap_m
        self.triangles = corners[self._bridged] + self._origin

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self._points)

    @cached_property
    def spacing_m(self) -> float:
        """The median distance from one frame to the next."""
        steps = np.linalg.norm(np.diff(self._track, axis=0), axis=1)
        if len(self._points) < 3:
            return float(steps.max(initial=0)) or 1.0
        in_order = float(np.median(steps[steps > 0]))
        sample = self._points[:: max(len(self._points) // 2000, 1)]
        nearby = float(np.median(self._tree.query(sample, k=[2, 3])[0].mean(axis=1)))
        # In a table that was sorted by something else, the next row is not the next frame.
        return in_order if in_order < 2 * nearby else nearby

    def at(self, points: Array, crs: str | None) -> Array:
        """Return (n, classes) scores at (n, 2) points, NaN where there are none."""
        local = crs_tools.transform(crs, self.crs, points) - self._origin
        result = np.full((len(local), self._scores.shape[1]), np.nan, np.float32)
        low, high = self._points.min(axis=0), self._points.max(axis=0)
        reach_m = self._reach_m
        rows = np.flatnonzero(((local >= low - reach_m) & (local <= high + reach_m)).all(axis=1))
        if reach_m:
            distance, nearest = self._tree.query(local[rows], distance_upper_bound=reach_m)
            rows = rows[np.isfinite(distance)]
            result[rows] = self._scores[nearest[np.isfinite(distance)]]
        if self._mesh is not None:
            triangle = self._mesh.find_simplex(local[rows])
            found = (triangle >= 0) & self._bridged[triangle]
            rows, triangle = rows[found], triangle[found]
            affine = self._mesh.transform[triangle]
            first_two = np.einsum("nij,nj->ni", affine[:, :2], local[rows] - affine[:, 2])
            weights = np.column_stack([first_two, 1 - first_two.sum(axis=1)]).astype(np.float32)
            corner_scores = self._scores[self._mesh.simplices[triangle]]
            result[rows] = np.einsum("ni,nic->nc", weights, corner_scores).clip(0, 1)
        return result


@dataclass(frozen=True)
class ScoreSurface:
    """Scores anywhere on the surveyed ground. Overlapping surveys are averaged."""

    surveys: Sequence[Triangulation]

    def on(self, grid: Grid) -> Array:
        """Return (rows, cols, classes) scores at a grid's pixel centres, or NaN."""
        centres = np.stack(np.meshgrid(np.arange(grid.width), np.arange(grid.height)), -1) + 0.5
        points = grid.to_world(centres.reshape(-1, 2))
        total = self.surveys[0].at(points, grid.crs)
        if len(self.surveys) > 1:
            count = (~np.isnan(total)).astype(np.float32)
            total = np.nan_to_num(total)
            for survey in self.surveys[1:]:
                scores = survey.at(points, grid.crs)
                count += ~np.isnan(scores)
                total += np.nan_to_num(scores)
            total /= np.where(count > 0, count, np.nan)
        return total.reshape(*grid.shape, -1)

    def natural_grid(self, cell_size_m: float | None = None) -> Grid:
        """Return a grid around the surveyed ground, by default at the median frame spacing."""
        crs = self.surveys[0].crs
        cell = cell_size_m or float(np.median([survey.spacing_m for survey in self.surveys]))
        corners = self._triangles_in(crs).reshape(-1, 2)
        (west, south), (east, north) = np.nanmin(corners, axis=0), np.nanmax(corners, axis=0)
        width, height = (max(math.ceil(span / cell), 1) for span in (east - west, north - south))
        return Grid(crs, Affine(cell, 0, west, 0, -cell, north), width, height)

    def covered_tiles(self, grid: Grid, side_px: int) -> list[Window]:
        """Return the tiles of a grid that can hold scores, without visiting the empty ones."""
        corners = grid.to_pixels(self._triangles_in(grid.crs), grid.crs) // side_px
        spans = np.hstack([corners.min(axis=1), corners.max(axis=1)]).astype(int)
        # Most triangles lie in the tile of the one before.
        spans = spans[np.append(True, np.diff(spans, axis=0).any(axis=1))]
        touched = {
            (row, col)
            for left, top, right, bottom in spans.tolist()
            for row in range(top, bottom + 1)
            for col in range(left, right + 1)
        }
        tiles = (Window(c * side_px, r * side_px, side_px, side_px) for r, c in sorted(touched))
        return [part for tile in tiles if (part := tile.clipped(grid.whole)).area]

    def _triangles_in(self, crs: str | None) -> Array:
        return np.concatenate([crs_tools.transform(s.crs, crs, s.triangles) for s in self.surveys])


def require_triangles(surface: ScoreSurface) -> None:
    """Refuse surveys with nothing to interpolate between."""
    if not any(len(survey.triangles) for survey in surface.surveys):
        raise UserError(
            "There is no ground to interpolate over: the frames lie on one line, "
            "or no three of them are within MAX_GAP_M of each other."
        )


def _average_repeats(points: Array, scores: Array) -> tuple[Array, Array]:
    """Merge frames at one position, as when the camera is quicker than the receiver."""
    unique, group, count = np.unique(points @ [1, 1j], return_inverse=True, return_counts=True)
    if len(unique) == len(points):
        return points, scores
    total = np.zeros((len(unique), scores.shape[1]), np.float32)
    np.add.at(total, group, scores)
    return np.column_stack([unique.real, unique.imag]), total / count[:, None].astype(np.float32)
