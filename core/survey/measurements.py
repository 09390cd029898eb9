"""Read a survey's measurements in metres and degrees, with their signs and without sentinels."""

import numpy as np

from ..arrays import Array
from ..geo.vector import Features
from ..tables.headers import get_unit, get_unit_factor
from ..tables.numbers import numbers, parse_coordinates
from . import columns

# These are also valid measurements, so they mean "no data" only as outliers of their column.
_SENTINEL_MAGNITUDES = (99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 32767, 65535, 99999)
_OUTLIER_RATIO = 5
_MAX_ANGLE_DEG = 360
_ANGLE_ROLES = ("heading", "roll", "pitch")
# EXIF's GPSAltitudeRef is 1 below sea level.
_NEGATIVE_REFERENCES = {"s", "south", "w", "west", "below sea level"}
_NEGATIVE_ALTITUDE_REFERENCES = {"1", "1.0"}


def read_coordinates(table: Features, column: str) -> Array:
    """Return a coordinate column, signed by its hemisphere column. Radians become degrees."""
    values = parse_coordinates(table, column)
    if (get_unit(column) or "").startswith("rad"):  # Lengths are in the CRS's unit.
        values = values * get_unit_factor(column)
    return _apply_reference(table, column, values, _NEGATIVE_REFERENCES)


def read_measurement(table: Features, column: str, role: str) -> Array:
    """Return the column of a `role` of `columns` in metres or degrees, with NaN for no data."""
    if role in ("longitude", "latitude"):
        return read_coordinates(table, column)
    values = numbers(table, column)
    is_sentinel = np.isin(np.abs(values), _SENTINEL_MAGNITUDES)
    if role in _ANGLE_ROLES:
        values[is_sentinel & (np.abs(values) > _MAX_ANGLE_DEG)] = np.nan
    elif role in ("range", "altitude") and (valid := ~is_sentinel & np.isfinite(values)).any():
        limit = _OUTLIER_RATIO * np.median(np.abs(values[valid]))
        values[is_sentinel & (np.abs(values) > limit)] = np.nan
    if role == "altitude":
        references = _NEGATIVE_REFERENCES | _NEGATIVE_ALTITUDE_REFERENCES
        values = _apply_reference(table, column, values, references)
    return values * get_unit_factor(column)


def _apply_reference(
    table: Features, column: str, values: Array, negative_references: set[str]
) -> Array:
    if (reference := columns.find_reference(table, column)) is None:
        return values
    cells = table.fields[reference]
    is_negative = [str(cell).strip().lower() in negative_references for cell in cells]
    return np.where(is_negative, -np.abs(values), values)
