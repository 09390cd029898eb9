"""Sizes of polygons that are given in a raster's pixel coordinates."""

import math

import numpy as np
import shapely

from ..arrays import Array
from ..geo.grid import Grid

_PAIRS_AT_ONCE = 2_000_000
# Up to this many, trying every pair is quicker than finding the hull first.
_FEW_CORNERS = 32
_ROUNDING = 1 - 1e-9  # So that a corner exactly on the bound is kept.


def measure(polygons: Array, grid: Grid) -> dict[str, Array]:
    """Return each polygon's area, perimeter with holes, and longest axis, in true metres."""
    unit_m = 1.0
    if len(polygons):
        bounds = shapely.bounds(polygons)
        to_metres = grid.pixels_to_metres((bounds[:, :2] + bounds[:, 2:]) / 2)
        unit_m = abs(to_metres[0, 0, 0])
        if not (np.abs(to_metres) == unit_m * np.eye(2)).all():  # Usually, pixels are all alike.
            per_point, unit_m = to_metres.repeat(shapely.get_num_coordinates(polygons), axis=0), 1
            polygons = shapely.transform(
                polygons, lambda xy: np.einsum("nij,nj->ni", per_point, xy)
            )
    return {
        "area_m2": shapely.area(polygons) * unit_m**2,
        "perim_m": shapely.length(polygons) * unit_m,
        "length_m": _longest_axes(polygons) * unit_m,
    }


def pixels_to_cover(area_m2: float, grid: Grid) -> int:
    """Return the fewest pixels that make up an area."""
    return math.ceil(area_m2 / grid.pixel_area_m2() - 1e-6)


def _longest_axes(polygons: Array) -> Array:
    """Return the greatest distance between two points of each polygon."""
    points, counts = _far_corners(polygons)
    is_long = counts > _FEW_CORNERS
    in_long, result = is_long.repeat(counts), np.zeros(len(polygons))
    result[~is_long] = _widest_pairs(points[~in_long], counts[~is_long])
    if is_long.any():
        owners = np.arange(is_long.sum()).repeat(counts[is_long])
        lines = shapely.linestrings(points[in_long].view(float).reshape(-1, 2), indices=owners)
        result[is_long] = _widest_pairs(*_corners(shapely.convex_hull(lines)))
    return result


def _corners(geometries: Array) -> tuple[Array, Array]:
    """Return all the points as complex numbers, and how many each geometry has."""
    points = shapely.get_coordinates(geometries).view(complex).ravel()
    return points, shapely.get_num_coordinates(geometries)


def _far_corners(polygons: Array) -> tuple[Array, Array]:
    """Keep the corners that could end a longest axis, since hulls are slow to find.

    An end lies at least as far from the centre as the axis's length less the polygon's radius.
    """
    points, counts = _corners(polygons)
    has_points = counts > 0
    bounds, sizes = shapely.bounds(polygons[has_points]).view(complex), counts[has_points]
    starts = sizes.cumsum() - sizes
    reach = np.abs(points - bounds.mean(axis=1).repeat(sizes))
    radius = np.maximum.reduceat(reach, starts)
    outermost = np.flatnonzero(reach == radius.repeat(sizes))
    ends = points[outermost[np.searchsorted(outermost, starts)]]
    at_least = np.maximum.reduceat(np.abs(points - ends.repeat(sizes)), starts)
    is_far = reach >= (at_least * _ROUNDING - radius).repeat(sizes)
    counts[has_points] = np.add.reduceat(is_far, starts)
    return points[is_far], counts


def _widest_pairs(points: Array, counts: Array) -> Array:
    starts, result = counts.cumsum() - counts, np.zeros(len(counts))
    for count in np.unique(counts[counts > 1]):  # Shapes with as many corners fit one array.
        group, (first, second) = np.flatnonzero(counts == count), np.triu_indices(count, 1)
        for part in np.array_split(group, len(group) * len(first) // _PAIRS_AT_ONCE + 1):
            corners = points[starts[part, None] + np.arange(count)]
            result[part] = np.abs(corners[:, first] - corners[:, second]).max(axis=1)
    return result
