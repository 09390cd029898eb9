"""The `importphotos` step."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from .schema import Kind, Step, advanced, param, required


@dataclass(eq=False, repr=False)
class ImportOptions(Step):
    """How photos and videos get their times and positions."""

    track: str | None = param(
        Kind.FILE,
        "GPS track",
        "Places photos by their time: a GPX file, an RTKLIB or Emlid solution, or a table with "
        "a time and a position, and optionally roll, pitch, heading and depth.",
        suffixes=("gpx", "pos", "llh", "csv", "tsv", "txt", "gpkg"),
    )
    time_zone: str | None = param(
        Kind.TEXT,
        "Time zone of the camera's clock",
        "Such as +4, -03:30 or Indian/Reunion, for files that record none. UTC if empty.",
    )
    clock_offset: str | None = param(
        Kind.TEXT,
        "Clock offset",
        "Added to the camera's time to give the true time: -90, -1m 30s or -0:01:30 for a "
        "clock that is 90 seconds fast.",
    )
    sync_file: str | None = advanced(
        Kind.TEXT,
        "Photo or video that shows a clock",
        "Its file name. With SYNC_TIME, it corrects the camera's clock.",
    )
    sync_seconds: float | None = advanced(
        Kind.NUMBER,
        "Seconds into that video",
        "The moment at which the video shows SYNC_TIME. Its start if empty.",
        limits=(0, 1e6),
    )
    sync_time: str | None = advanced(
        Kind.TEXT,
        "Time on that clock",
        "Such as 2023-12-04 05:26:10.5, or 05:26:10. UTC, unless it ends in a zone or in GPS.",
    )
    track_time_zone: str | None = advanced(
        Kind.TEXT,
        "Time zone of the track",
        "For times that state none. GPS means GPS time, without leap seconds. UTC if empty.",
    )
    track_crs: str | None = advanced(
        Kind.CRS, "CRS of the track", "For a table of eastings and northings."
    )
    max_track_gap_s: float | None = advanced(
        Kind.NUMBER,
        "Longest gap in the track to bridge (s)",
        "If empty, five times the track's usual interval, but from 30 to 600 seconds.",
        limits=(0.001, 1e6),
    )
    prefer_track: bool = advanced(
        Kind.BOOLEAN,
        "Prefer the track's positions",
        "Also moves the photos that have a position of their own.",
        default=False,
    )
    frame_rate: float = advanced(
        Kind.NUMBER,
        "Video frames to cut per second",
        "The nearest rate that divides the video's own is used. 0 leaves videos out.",
        limits=(0, 1000),
        default=3.0,
    )
    takeoff_height_m: float | None = advanced(
        Kind.NUMBER,
        "Height of the take-off point (m)",
        "Above the ground or water photographed. A drone records its height above take-off.",
        limits=(-10_000, 10_000),
    )
    declination_deg: float | None = advanced(
        Kind.NUMBER,
        "Magnetic declination (degrees)",
        "East positive. Without it, photos' magnetic headings are left out.",
        limits=(-180, 180),
    )


@dataclass(eq=False, repr=False)
class ImportPhotos(ImportOptions):
    """Turn a folder of photos or videos, or a Seatizen session, into a survey layer.

    Each photo becomes a point with its time, and with its attitude, range and field of
    view where those are recorded. Photos without a position get one from a GPS track.
    Videos are cut into frames, which go in a folder beside the layer.

    A Seatizen session keeps its class scores. Your own files are never changed.
    """

    name = "importphotos"
    title = "Import photos as a survey"
    group = "Photos"
    figures: ClassVar[dict[str, str]] = {
        "FRAMES": "Photos and video frames",
        "UNLOCATED": "Those with no position",
    }

    photos: str = required(
        Kind.FOLDER, "Photos", "Photos and videos, in subfolders too, or a Seatizen session."
    )
    output: Path = required(
        Kind.NEW_VECTOR, "Survey", "A point per photo, in WGS 84.", any_geometry=True
    )
