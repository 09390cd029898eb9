"""The footprint of each frame of a survey, from the attitude and range in its table."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..geo import crs as crs_tools
from ..geo.crs import ELLIPSOID, WGS84
from ..geo.vector import Features
from . import columns, geometry
from .frames import Survey
from .measurements import read_measurement


@dataclass(frozen=True)
class CameraSettings:
    """The camera, and the user's word on columns; None means: work it out."""

    fov_along: float | None
    fov_across: float | None
    range_field: str | None
    range_m: float | None
    roll_field: str | None
    pitch_field: str | None
    yaw_field: str | None
    heading: str
    refraction: bool
    lever_arm: str | None


class Footprints(NamedTuple):
    """(n, 4, 2) longitudes and latitudes, NaN for skipped frames, and why they were skipped."""

    corners: Array
    missing: int
    near_horizon: int

    @property
    def drawn(self) -> Array:
        """Which frames have a footprint."""
        return np.asarray(np.isfinite(self.corners).all(axis=(1, 2)))


def footprints_of(survey: Survey, camera: CameraSettings, progress: Progress) -> Footprints:
    """Return a survey's own polygons, or else project its frames."""
    if survey.has_footprints:
        return _given_footprints(survey)
    return project_footprints(survey, camera, progress)


def _given_footprints(survey: Survey) -> Footprints:
    shapes = survey.table.geometries.copy()
    present = shapely.area(shapes) > 0
    irregular = present & (shapely.get_num_coordinates(shapes) != 5)
    shapes[irregular] = shapely.oriented_envelope(shapes[irregular])
    corners = np.full((len(shapes), 4, 2), np.nan)
    corners[present] = shapely.get_coordinates(shapes[present]).reshape(-1, 5, 2)[:, :4]
    return Footprints(crs_tools.transform(survey.table.crs, WGS84, corners), (~present).sum(), 0)


def project_footprints(survey: Survey, camera: CameraSettings, progress: Progress) -> Footprints:
    """Project every frame onto the seabed, and report those that cannot be."""
    fov = [
        _field_of_view(survey.table, "fov_along", camera.fov_along),
        _field_of_view(survey.table, "fov_across", camera.fov_across),
    ]
    along, across = map(geometry.refracted, fov) if camera.refraction else fov
    range_m = _range_m(survey, camera, progress)
    roll = _tilt(survey, "roll", camera.roll_field, progress)
    pitch = _tilt(survey, "pitch", camera.pitch_field, progress)
    yaw = _true_heading(survey, camera)
    complete = survey.located & np.isfinite(range_m + roll + pitch + yaw + along + across)

    offsets = geometry.corner_offsets_m(
        geometry.rotations(roll, pitch, yaw), range_m, along, across, _lever_arm_m(camera.lever_arm)
    )
    north, east = offsets.reshape(-1, 2).T
    azimuth = np.degrees(np.arctan2(east, north))
    longitude, latitude = survey.lonlat.repeat(4, axis=0).T
    longitude, latitude, _ = ELLIPSOID.fwd(longitude, latitude, azimuth, np.hypot(north, east))
    corners = np.stack([longitude, latitude], 1).reshape(-1, 4, 2)
    too_oblique = complete & np.isnan(offsets).any(axis=(1, 2))
    result = Footprints(corners, int((~complete).sum()), int(too_oblique.sum()))
    skipped = (
        f"{result.missing} with a missing position, attitude, range or field of view, and "
        f"{result.near_horizon} with a ray within {90 - geometry.MAX_RAY_TILT_DEG}° of the horizon"
    )
    if not result.drawn.any():
        raise UserError(
            f"No frame of {survey.name} has a footprint: {skipped}. "
            "Check the field of view, and that roll and pitch are 0 when looking straight down."
        )
    if not result.drawn.all():
        progress.warn(f"{survey.name}: skipped {(~result.drawn).sum()} frames, {skipped}.")
    return result


def _field_of_view(table: Features, role: str, given_deg: float | None) -> Array:
    if given_deg is not None:
        return np.full(len(table), given_deg)
    if (column := columns.find(table, role)) is None:
        raise UserError(
            f"{table.name} does not record its camera's field of view in a {role} column. "
            "Give FOV_ALONG and FOV_ACROSS, in degrees."
        )
    angles_deg = _filled(table, column, role)
    if (impossible := (angles_deg <= 0) | (angles_deg >= 180)).any():
        row = int(impossible.argmax())
        raise UserError(
            f"{table.name}, data row {row + 1}: {column} is {angles_deg[row]:g}, but must lie "
            f"between 0° and 180°. Correct it, or give {role.upper()}."
        )
    return angles_deg


def _range_m(survey: Survey, camera: CameraSettings, progress: Progress) -> Array:
    table = survey.table
    if camera.range_m is not None:
        return np.full(len(table), camera.range_m)
    remedy = "Name the distance from camera to seabed with RANGE_FIELD, or give one as RANGE_M."
    column = columns.choose(table, "range", camera.range_field, "RANGE_FIELD")
    if column is not None:
        range_m = np.abs(_filled(table, column, "range"))
    elif (column := columns.find(table, "altitude")) is not None:
        range_m = -_filled(table, column, "altitude")
        if (range_m < 0).sum() > (range_m > 0).sum():
            raise UserError(
                f"{column} in {table.name} is positive, so it may be a height above sea level "
                f"and not a range. {remedy}"
            )
    else:
        raise UserError(f"{table.name} has no range column, such as GPSAltitude or depth. {remedy}")
    progress.info(f"{table.name}: the range to the seabed comes from {column}.")
    return np.where(range_m > 0, range_m, np.nan)


def _tilt(survey: Survey, role: str, chosen: str | None, progress: Progress) -> Array:
    column = columns.choose(survey.table, role, chosen, f"{role.upper()}_FIELD")
    if column is None:  # Seatizen leaves out a column that is all zeros.
        progress.warn(f"{survey.name} has no {role} column, so {role} is taken as 0.")
        return np.zeros(len(survey.table))
    return _filled(survey.table, column, role)


def _true_heading(survey: Survey, camera: CameraSettings) -> Array:
    if camera.heading == "track":
        return _direction_of_travel(survey)
    column = columns.choose(survey.table, "heading", camera.yaw_field, "YAW_FIELD")
    if column is None:
        raise UserError(
            f"{survey.name} has no heading column, such as GPSTrack or yaw. Name it with "
            "YAW_FIELD, or set HEADING to track to use the direction of travel."
        )
    heading = _filled(survey.table, column, "heading")
    if camera.heading == "grid":
        points = crs_tools.transform(WGS84, survey.metric_crs, survey.lonlat)
        east, north = crs_tools.ground_axes(survey.metric_crs, points)[:, :, 1].T
        heading = heading + np.degrees(np.arctan2(east, north))
    return heading


def _direction_of_travel(survey: Survey) -> Array:
    track = survey.lonlat[survey.located]
    padded = np.pad(track, ((2, 2), (0, 0)), mode="edge")
    azimuth, _, distance_m = ELLIPSOID.inv(*padded[:-4].T, *padded[4:].T)
    heading = np.full(len(survey.table), np.nan)
    heading[survey.located] = np.where(distance_m > 0, azimuth, np.nan)
    return heading


def _filled(table: Features, column: str, role: str) -> Array:
    values = read_measurement(table, column, role)
    if np.isnan(values).all():
        raise UserError(f"The column {column} of {table.name} is empty. Fill it in, or remove it.")
    return values


def _lever_arm_m(text: str | None) -> Array:
    if not text:
        return np.zeros(3)
    # Commas are decimal marks where something else separates the three numbers.
    parts = re.split(r"\s*;\s*|,?\s+", text.strip())
    parts = [part.replace(",", ".") for part in parts] if len(parts) == 3 else text.split(",")
    try:
        forward, right, down = map(float, parts)
    except ValueError:
        raise UserError(
            f"LEVER_ARM must be three numbers in metres, such as 0.15, 0, 0.45, not '{text}'."
        ) from None
    return np.array([forward, right, down])
