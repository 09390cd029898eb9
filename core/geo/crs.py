"""True metres in any coordinate system. A CRS is its WKT or authority code, as text."""

from functools import cache

import numpy as np
import pyproj
from pyproj.exceptions import ProjError

from ...errors import UserError
from ..arrays import Array

WGS84 = "EPSG:4326"
ELLIPSOID = pyproj.Geod(ellps="WGS84")
# UTM and national grids are this close to true scale, and users expect their figures.
_NOMINAL_TOLERANCE = 0.0015


@cache
def parse(crs: str) -> pyproj.CRS:
    """Return pyproj's view of a CRS."""
    try:
        return pyproj.CRS.from_user_input(crs)
    except ProjError as error:
        raise UserError(f"'{crs}' is not a known CRS. Use a code such as EPSG:32740.") from error


@cache
def same(first: str | None, second: str | None) -> bool:
    """Tell whether coordinates carry over unchanged. No CRS means: the other one's."""
    if first is None or second is None or first == second:
        return True
    return parse(first).equals(parse(second), ignore_axis_order=True)


@cache
def _transformer(source: str, target: str) -> pyproj.Transformer:
    try:
        return pyproj.Transformer.from_crs(parse(source), parse(target), always_xy=True)
    except ProjError as error:
        raise UserError(
            f"Cannot convert from {parse(source).name} to {parse(target).name}. "
            "Give both layers a CRS that is tied to the Earth."
        ) from error


def transform(source: str | None, target: str | None, points: Array) -> Array:
    """Convert points of shape (..., 2), x first. Those that cannot be converted become NaN."""
    if same(source, target):
        return points
    converted = np.stack(_transformer(source, target).transform(*np.moveaxis(points, -1, 0)), -1)
    return np.where(np.isfinite(converted), converted, np.nan)


@cache
def get_longitude_period(crs: str | None) -> float | None:
    """Return a full turn of longitude in the units of `crs`, or None if it is not geographic."""
    if crs is None or not parse(crs).is_geographic:
        return None
    return round(2 * np.pi / parse(crs).axis_info[0].unit_conversion_factor, 9)


def ground_axes(crs: str, points: Array) -> Array:
    """Return, for each of (n, 2) points, the 2×2 matrix from CRS units to metres east and north."""
    step = 1e-5 if parse(crs).is_geographic else 1.0
    origin = transform(crs, WGS84, points)
    axes = []
    for offset in np.eye(2) * step:
        azimuth, _, metres = ELLIPSOID.inv(*origin.T, *transform(crs, WGS84, points + offset).T)
        axes.append(np.stack([np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth))]) * metres)
    return np.stack(axes).T / step


def nominal_unit_m(crs: str, points: Array) -> float | None:
    """Return the length of a CRS unit, if the CRS is true to scale at these (n, 2) points."""
    if parse(crs).is_geographic:
        return None
    unit_m = parse(crs).axis_info[0].unit_conversion_factor
    if parse(crs).geodetic_crs is None:  # A site's own grid, with no tie to the Earth.
        return unit_m
    axes = np.nan_to_num(ground_axes(crs, points))
    errors = np.linalg.svd(axes, compute_uv=False) / unit_m - 1
    return unit_m if np.abs(errors).max() < _NOMINAL_TOLERANCE else None


def to_metres(crs: str, points: Array) -> Array:
    """Return, for each of (n, 2) points, a 2×2 matrix that turns offsets into true metres."""
    extremes = np.stack([points.min(axis=0), points.max(axis=0)])
    unit_m = nominal_unit_m(crs, extremes)
    if unit_m is None:
        return ground_axes(crs, points)
    return np.broadcast_to(np.eye(2) * unit_m, (len(points), 2, 2))


def metric_crs(preferred: str, lonlat: Array) -> str:
    """Return `preferred` if it is in true metres around these points, or else their UTM zone."""
    longitude, latitude = centre = np.quantile(lonlat, 0.5, axis=0, method="lower")
    if nominal_unit_m(preferred, transform(WGS84, preferred, centre[None])) == 1:
        return preferred
    zone = int((longitude + 180) // 6) % 60 + 1
    return f"EPSG:{(32600 if latitude >= 0 else 32700) + zone}"
