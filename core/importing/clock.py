"""From the camera's clock to true time."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from .settings import ImportSettings
from .shots import Shot
from .times import DAY_S, chosen_zone, epoch_s, read_offset_s, read_time, shown_offset


def true_times(
    shots: Sequence[Shot], settings: ImportSettings, progress: Progress
) -> tuple[Array, Array]:
    """Return each shot's seconds since 1970, or NaN, and whether that is known to be UTC."""
    chosen = chosen_zone(settings.time_zone, "TIME_ZONE")
    times_s, is_utc = np.full(len(shots), np.nan), np.zeros(len(shots), bool)
    # Under water a camera loses the GPS time that shows its zone, so it keeps the last one.
    stated = [(shot.camera, shot.time.tzinfo) for shot in shots if shot.time and shot.time.tzinfo]
    zones = dict(reversed(stated))
    for row, shot in enumerate(shots):
        if shot.time and shot.time.tzinfo:
            zones[shot.camera] = shot.time.tzinfo
        zone = chosen or zones.get(shot.camera)
        times_s[row], is_utc[row] = epoch_s(shot.time, zone), zone is not None
    if settings.sync_file or settings.sync_time:
        times_s, corrected = _synchronised(shots, times_s, settings, progress)
        is_utc |= corrected
    return times_s + read_offset_s(settings.clock_offset), is_utc


def _synchronised(
    shots: Sequence[Shot], times_s: Array, settings: ImportSettings, progress: Progress
) -> tuple[Array, Array]:
    """Shift the times so that the filmed clock is right, and tell which were shifted."""
    if not (settings.sync_file and settings.sync_time):
        raise UserError("Give both SYNC_FILE and SYNC_TIME: the file, and the time that it shows.")
    row, later_s = _sync_moment(shots, settings.sync_file, settings.sync_seconds)
    true_s = _sync_time_s(settings.sync_time, times_s[row] + later_s) - later_s
    if np.isfinite(shift_s := true_s - times_s[row]):
        progress.info(f"{settings.sync_file} corrects the clock by {shown_offset(shift_s)}.")
        # Without zones, since one camera may state its zone in photos and not in videos.
        read_s = np.array([epoch_s(s.time and s.time.replace(tzinfo=UTC), None) for s in shots])
        return read_s + (true_s - read_s[row]), np.isfinite(read_s)
    if (sync := shots[row].moment) is None:
        raise UserError(f"SYNC_FILE: {settings.sync_file} records no time to correct.")
    # With no clock, only the frames of that one recording can be timed.
    recording_s = np.array(
        [
            moment.recording_s if moment and moment.recording == sync.recording else np.nan
            for moment in (shot.moment for shot in shots)
        ]
    )
    corrected = np.isfinite(recording_s)
    return np.where(corrected, true_s + recording_s - sync.recording_s, times_s), corrected


def _sync_moment(shots: Sequence[Shot], name: str, video_s: float | None) -> tuple[int, float]:
    """Return the row of the named photo or video, and how long after it the clock was seen."""
    ending = f"/{Path(name.strip()).as_posix().lstrip('/')}".lower()
    found: dict[str, tuple[int, float]] = {}
    for row, shot in enumerate(shots):
        files = {shot.path or shot.name: 0.0}
        if shot.moment:
            files[shot.moment.video] = (video_s or 0) - shot.moment.video_s
        for file, later_s in files.items():
            path = "/" + file.replace("\\", "/").lower()
            if path.endswith(ending) or path.rpartition(".")[0].endswith(ending):
                found.setdefault(file, (row, later_s))
    if not found:
        raise UserError(f"SYNC_FILE: PHOTOS holds no readable photo or video called '{name}'.")
    if len(found) > 1:
        raise UserError(
            f"SYNC_FILE: {len(found)} files are called '{name}'. Add its folder and extension."
        )
    return next(iter(found.values()))


def _sync_time_s(text: str, camera_s: float) -> float:
    """Read the filmed time. What it leaves open is settled by the camera's own date."""
    has_clock = np.isfinite(camera_s)
    days: list[date | None] = [None]
    if has_clock:
        days = [datetime.fromtimestamp(camera_s + n * DAY_S, UTC).date() for n in (-1, 0, 1)]
    readings = {read_time(text, day_first, day) for day_first in (True, False) for day in days}
    options_s = [epoch_s(reading, None) for reading in readings if reading and ":" in text]
    if not options_s or (len(options_s) > 1 and not has_clock):
        raise UserError(
            f"SYNC_TIME must be a date and time such as 2023-12-04 05:26:10.5, not '{text}'."
        )
    return min(options_s, key=lambda option_s: abs(option_s - camera_s))
