"""What the user says about a folder of photos."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class ImportSettings:
    """The user's word on clocks, track and camera. With none, files are taken as they are."""

    track: str | None = None
    time_zone: str | None = None
    clock_offset: str | None = None
    sync_file: str | None = None
    sync_seconds: float | None = None
    sync_time: str | None = None
    track_time_zone: str | None = None
    track_crs: str | None = None
    max_track_gap_s: float | None = None
    prefer_track: bool = False
    frame_rate: float | None = None
    takeoff_height_m: float | None = None
    declination_deg: float | None = None


class FramesFolder(NamedTuple):
    """Where video frames are written, and where they will lie once the run has ended."""

    scratch: Path
    final: Path
