"""Camera attitudes from DJI's gimbal angles, checked against the aircraft's heading."""

import math
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...progress import Progress
from ..arrays import Array
from ..survey.geometry import attitude_of_gimbal
from .shots import Shot
from .tags import Tags

_GIMBAL_TAGS = ("GimbalRollDegree", "GimbalPitchDegree", "GimbalYawDegree")
_FLIGHT_TAGS = ("FlightRollDegree", "FlightPitchDegree", "FlightYawDegree")
_MAX_YAW_OFFSET_DEG = 10
# A gimbal lags the aircraft in a turn, so an offset counts only if it lasts for most of these.
_WINDOW_PHOTO_COUNT = 7
# The built-in cameras of Phantom, Mavic, Air and Mini drones, which face along the airframe.
# The exceptions are the Inspire's cameras, which pan freely.
_FORWARD_CAMERA = re.compile(r"(?!FC(350|550|65[124]0))FC\d+\w*|L\dD-20c", re.IGNORECASE)


class GimbalReading(NamedTuple):
    """A photo's gimbal roll, pitch and yaw, and the aircraft's yaw or NaN, in degrees."""

    shot: Shot
    angles_deg: list[float]
    flight_yaw_deg: float


def get_gimbal_angles(tags: Tags) -> list[float] | None:
    """Return roll, pitch and yaw. Three zeros are what a drone writes when it does not know."""
    angles = [tags.xmp.get(name, 0) for name in _GIMBAL_TAGS]
    return angles if any(angles) and all(name in tags.xmp for name in _GIMBAL_TAGS[1:]) else None


def get_flight_yaw(tags: Tags) -> float:
    """Return the aircraft's heading, or NaN if it is missing or all three of its angles are 0."""
    angles = [tags.xmp.get(name, math.nan) for name in _FLIGHT_TAGS]
    return angles[-1] % 360 if any(angles) else math.nan


def set_attitudes(readings: Sequence[GimbalReading], progress: Progress) -> None:
    """Set each shot's roll, pitch and heading. `readings` are in the order of their paths."""
    for (directory, camera), group in groupby(readings, _get_sequence_key):
        shots, angles_deg, flight_yaws_deg = zip(*group, strict=True)
        attitudes = attitude_of_gimbal(*np.array(angles_deg, float).T)
        offsets_deg = np.abs((attitudes[:, 2] - flight_yaws_deg + 180) % 360 - 180)
        if (is_offset := _find_lasting_offsets(offsets_deg)).any():
            summary = (
                f"In {is_offset.sum()} photos in {directory.name}, the gimbal yaw is about "
                f"{np.median(offsets_deg[is_offset]):.0f}° from the aircraft's heading."
            )
            if _FORWARD_CAMERA.fullmatch(camera):
                attitudes[is_offset, 2] = np.array(flight_yaws_deg)[is_offset]
                progress.warn(f"{summary} The {camera} faces forward, so FlightYawDegree is used.")
            else:
                progress.warn(
                    f"{summary} GimbalYawDegree is used, since this camera may pan. If it did "
                    "not, correct the heading field."
                )
        for shot, attitude in zip(shots, attitudes.round(6).tolist(), strict=True):
            shot.values.update(zip(("roll", "pitch", "heading"), attitude, strict=True))


def _get_sequence_key(reading: GimbalReading) -> tuple[Path, str]:
    return Path(reading.shot.path).parent, reading.shot.camera


def _find_lasting_offsets(offsets_deg: Array) -> Array:
    padded = np.pad(offsets_deg > _MAX_YAW_OFFSET_DEG, _WINDOW_PHOTO_COUNT // 2, "reflect")
    is_majority = sliding_window_view(padded, _WINDOW_PHOTO_COUNT).mean(axis=1) > 0.5
    return np.asarray(is_majority & np.isfinite(offsets_deg))
