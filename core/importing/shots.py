"""What is known of each photo, and the survey layer that holds it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Array
from ..geo.crs import WGS84
from ..geo.vector import Features
from ..photos.listed import FILE_NAME, PHOTO_PATH

# The layer's name for each role of `survey.columns`. All fit a shapefile's ten letters.
FIELD_NAMES = {
    "latitude": "latitude",
    "longitude": "longitude",
    "altitude": "altitude",
    "heading": "heading",
    "roll": "roll",
    "pitch": "pitch",
    "range": "range_m",
    "fov_along": "fov_along",
    "fov_across": "fov_across",
    "fix": "gps_fix",
    "sd_north": "gps_sdn",
    "sd_east": "gps_sde",
    "position_error": "gps_hacc",
    "usable": "usable",
}


class Moment(NamedTuple):
    """A frame's place in its video file, and in the recording that the file is a chapter of."""

    video: str
    video_s: float
    recording: str
    recording_s: float


@dataclass(slots=True)
class Shot:
    """A photo or video frame, with its camera's time and its measurements by role."""

    name: str
    path: str
    time: datetime | None
    values: dict[str, float] = field(default_factory=dict)
    camera: str = ""
    moment: Moment | None = None


def measurements(shots: Sequence[Shot]) -> dict[str, Array]:
    """Return a column for every role, with NaN where nothing was recorded."""
    return {
        role: np.array([shot.values.get(role, np.nan) for shot in shots], float)
        for role in FIELD_NAMES
    }


def is_located(values: dict[str, Array]) -> Array:
    """Tell which rows have a position. Receivers write zeros until they have a fix."""
    longitude, latitude = values["longitude"], values["latitude"]
    on_earth = (np.abs(longitude) <= 180) & (np.abs(latitude) <= 90)
    return np.asarray(on_earth & ((longitude != 0) | (latitude != 0)))


def as_layer(name: str, shots: Sequence[Shot], times: Array, values: dict[str, Array]) -> Features:
    """Return a point per shot, with the columns that hold something."""
    located = is_located(values)
    position = {role: np.where(located, values[role], np.nan) for role in ("longitude", "latitude")}
    points = np.full(len(shots), None)
    points[located] = shapely.points(*(column[located] for column in position.values()))
    fields = {
        FILE_NAME: np.array([shot.name for shot in shots], object),
        PHOTO_PATH: np.array([shot.path for shot in shots], object),
        "time": times,
    }
    moments = [shot.moment for shot in shots]
    if any(moments):
        fields["video"] = np.array([moment.video if moment else "" for moment in moments], object)
        fields["video_time"] = np.array([m.video_s if m else np.nan for m in moments])
    for role, column in (values | position).items():
        if role in position or not np.isnan(column).all():
            fields[FIELD_NAMES[role]] = column
    return Features(name, WGS84, points, fields)
