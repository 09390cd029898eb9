"""A survey: its table, and where on Earth each frame was taken."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from ...errors import UserError
from ..arrays import Array
from ..geo import crs as crs_tools
from ..geo.crs import WGS84
from ..geo.vector import Features
from ..tables.reading import read_table, read_table_with_codes
from . import columns
from .measurements import read_coordinates

MAX_FRAMES = 2_000_000


@dataclass(frozen=True)
class PositionSettings:
    """The user's word on positions; None means: work it out."""

    x_field: str | None
    y_field: str | None
    survey_crs: str | None


@dataclass(frozen=True)
class Survey:
    """Frames with their (n, 2) longitudes and latitudes, which are NaN where unknown."""

    table: Features
    lonlat: Array
    metric_crs: str

    @property
    def name(self) -> str:
        """The file's name, for messages."""
        return self.table.name

    @property
    def located(self) -> Array:
        """Which frames have a position."""
        return np.asarray(np.isfinite(self.lonlat).all(axis=1))

    @property
    def has_footprints(self) -> bool:
        """Whether the frames came as polygons."""
        return bool((shapely.area(self.table.geometries) > 0).any())


def read_survey(source: str, settings: PositionSettings, likely_crs: str | None = None) -> Survey:
    """Read a table or layer."""
    return locate(read_table(source), settings, likely_crs)


def read_placed(source: str, settings: PositionSettings, raster_crs: str | None) -> Features:
    """Read a layer, or a table whose rows become points. With no CRS at all they are pixels."""
    return assign_geometries(read_point_table(source), settings, raster_crs)


def read_point_table(source: str) -> Features:
    """Read a table or a GPX file's waypoints. Any column but a measurement may hold codes."""
    source += "|layername=waypoints" * source.lower().endswith(".gpx")
    return read_table_with_codes(source, lambda name: not columns.has_role(name))


def assign_geometries(
    table: Features, settings: PositionSettings, raster_crs: str | None
) -> Features:
    """Return a layer as it is, or a table with a point per row, or None where it has none."""
    if not (settings.x_field or settings.y_field or shapely.is_missing(table.geometries).all()):
        return replace(table, crs=table.crs or settings.survey_crs)
    if raster_crs is None:
        points, crs = column_positions(table, settings)
    else:
        points, crs = locate(table, settings, raster_crs).lonlat, WGS84
    geometries = shapely.points(points)
    geometries[~np.isfinite(points).all(axis=1)] = None
    return replace(table, crs=crs, geometries=geometries)


def locate(table: Features, settings: PositionSettings, likely_crs: str | None) -> Survey:
    """Find each row's position. Eastings and northings with no stated CRS get `likely_crs`."""
    if len(table) > MAX_FRAMES:
        raise UserError(f"{table.name} has {len(table):,} frames; the limit is {MAX_FRAMES:,}.")
    chosen = settings.x_field or settings.y_field
    if chosen or shapely.is_missing(table.geometries).all():
        points, crs = column_positions(table, settings)
    else:
        points, crs = get_centres(table.geometries), table.crs or settings.survey_crs
    # Receivers write zeros until they have a fix.
    points[(points == 0).all(axis=1) | np.isnan(points).any(axis=1)] = np.nan
    if np.isnan(points).all():
        raise UserError(f"No row of {table.name} has a position.")
    typical = np.abs(np.nanmedian(points, axis=0))
    crs = crs or (WGS84 if typical.max() <= 360 else likely_crs)
    if crs is None:
        raise UserError(f"The positions in {table.name} are not degrees. Give SURVEY_CRS.")
    if crs_tools.parse(crs).is_geographic:
        _check_degrees(table.name, *typical)
        points[np.abs(points[:, 1]) > 90] = np.nan
        points[points[:, 0] > 180, 0] -= 360
    lonlat = crs_tools.transform(crs, WGS84, points)
    known = lonlat[np.isfinite(lonlat).all(axis=1)]
    if not len(known):
        raise UserError(f"The positions in {table.name} lie outside {crs_tools.parse(crs).name}.")
    return Survey(replace(table, crs=table.crs or crs), lonlat, crs_tools.metric_crs(crs, known))


def column_positions(table: Features, settings: PositionSettings) -> tuple[Array, str | None]:
    """Return the (n, 2) coordinates in a table's columns, and their CRS if the user gave it."""
    degrees = [columns.find(table, role) for role in ("longitude", "latitude")]
    planar = [columns.find(table, role) for role in ("x", "y")]
    crs = settings.survey_crs
    wants_planar = crs is not None and not crs_tools.parse(crs).is_geographic
    if all(planar) and (wants_planar or not all(degrees)):
        found = planar
    else:
        found, crs = degrees, None if wants_planar and not settings.x_field else crs
    names = []
    for name, chosen, role, parameter in zip(
        found,
        (settings.x_field, settings.y_field),
        ("longitude", "latitude"),
        ("X_FIELD", "Y_FIELD"),
        strict=True,
    ):
        name = table.field_named(chosen, parameter) if chosen else name
        if name is None:
            raise UserError(
                f"{table.name} has no {role} column, such as GPS{role.title()}. "
                f"Name it with {parameter}. The columns are: {', '.join(table.fields)}."
            )
        names.append(name)
    return np.stack([read_coordinates(table, name) for name in names], 1), crs


def get_centres(geometries: Array) -> Array:
    """Return the (n, 2) centroids, with NaN for missing and empty geometries."""
    centres = shapely.centroid(geometries)
    centres[shapely.is_empty(centres)] = None
    return np.stack([shapely.get_x(centres), shapely.get_y(centres)], 1)


def _check_degrees(name: str, longitude: float, latitude: float) -> None:
    if max(longitude, latitude) > 360:
        raise UserError(f"The positions in {name} are not degrees. Give their CRS as SURVEY_CRS.")
    if latitude > 90:
        raise UserError(
            f"{name} has latitudes beyond 90°: its latitude and longitude are swapped. "
            "Exchange the columns' names, or set X_FIELD and Y_FIELD."
        )
