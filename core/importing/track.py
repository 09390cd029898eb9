"""Positions and attitudes from a GPS track, by time."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..geo.vector import Features
from ..survey import columns
from ..survey.frames import PositionSettings, locate
from ..survey.measurements import read_measurement
from ..tables.numbers import try_numbers
from ..tables.reading import MAX_TABLE_BYTES, read_table
from .gpx import read_gpx
from .rtklib import is_solution_file, read_solution_file
from .settings import ImportSettings
from .shots import is_located
from .times import chosen_zone, read_offset_s, shown_offset, shown_span
from .track_times import row_times_s

_MEASURES = ("altitude", "heading", "roll", "pitch", "range")
_ERRORS = ("sd_north", "sd_east", "position_error")
# What a photo takes from the track only together with its position.
_POSITION = ("longitude", "latitude", "fix", *_ERRORS)
_LOWEST_ANGLES_DEG = {"longitude": -180, "heading": 0, "roll": -180}
_FIX_CODES = {"none": 0, "no fix": 0, "fix": 1, "fixed": 1, "float": 2, "single": 5}  # RTKLIB's.
_GAP_INTERVALS = 5
_GAP_LIMITS_S = (30, 600)
_SAME_TIME_S = 1e-3


@dataclass(frozen=True)
class Track:
    """A log's rows in order of time, with a column per role and NaN for blanks."""

    name: str
    times_s: Array
    values: dict[str, Array]
    max_gap_s: float

    def at(self, role: str, times_s: Array) -> Array:
        """Interpolate one column. Times outside the track or in a long gap get NaN."""
        filled = np.isfinite(self.values[role])
        known_s, first_rows = np.unique(self.times_s[filled], return_index=True)
        known = self.values[role][filled][first_rows]
        if not len(known):
            return np.full(len(times_s), np.nan)
        after = np.searchsorted(known_s, times_s - _SAME_TIME_S)
        before = np.searchsorted(known_s, times_s + _SAME_TIME_S, "right") - 1
        padded_s = np.append(known_s, np.nan)  # Index -1, and one past the end.
        covered = padded_s[after] - padded_s[before] <= self.max_gap_s
        if role == "fix":  # A position is as poor as the worse of its two ends.
            ends = np.take(known, [before, after], mode="clip")
            result = ends.max(axis=0) * ends.all(axis=0)
        elif (lowest := _LOWEST_ANGLES_DEG.get(role)) is not None:
            unwrapped = np.interp(times_s, known_s, np.unwrap(known, period=360))
            result = (unwrapped - lowest) % 360 + lowest
        else:
            result = np.interp(times_s, known_s, known)
        return np.where(covered, result, np.nan)


def read_track(path: Path, settings: ImportSettings, photo_times_s: Array) -> Track:
    """Read a GPX file, an RTKLIB solution or a table."""
    if np.isnan(photo_times_s).all():
        raise UserError(
            "No photo or video records when it was taken, so TRACK cannot place them. "
            "Use the camera's original files, or time a video with SYNC_FILE and SYNC_TIME."
        )
    zone = chosen_zone(settings.track_time_zone, "TRACK_TIME_ZONE")
    table = _read_track_table(path, has_time_zone=zone is not None)
    times_s = row_times_s(table, zone, float(np.nanmedian(photo_times_s)))
    values = _values(table, settings.track_crs)
    fixes_s = times_s[np.isfinite(times_s + values["latitude"])]
    intervals_s = np.diff(np.unique(fixes_s))
    if not len(intervals_s) or (len(fixes_s) > 2 * len(intervals_s) + 2 and not any(fixes_s % 60)):
        raise UserError(
            f"{table.name} needs positions at two or more times, to the second. "
            "If a spreadsheet dropped the seconds, export it again with them."
        )
    usual_s = np.quantile(intervals_s, 0.5, method="lower")
    max_gap_s = settings.max_track_gap_s or np.clip(_GAP_INTERVALS * usual_s, *_GAP_LIMITS_S)
    rows = np.argsort(times_s, kind="stable")[: np.isfinite(times_s).sum()]
    return Track(table.name, times_s[rows], {r: v[rows] for r, v in values.items()}, max_gap_s)


def with_track(
    own: dict[str, Array],
    times_s: Array,
    track: Track,
    settings: ImportSettings,
    progress: Progress,
) -> dict[str, Array]:
    """Return the photos' measurements, with what they lack taken from the track."""
    if not _within(times_s, track).any():
        raise UserError(_mismatch(times_s, track, read_offset_s(settings.clock_offset)))
    logged = {role: track.at(role, times_s) for role in track.values}
    wanting = ~is_located(own) | settings.prefer_track
    moved = wanting & is_located(logged)
    progress.info(f"{track.name} gives {moved.sum()} of {len(moved)} photos their position.")
    if (outside := wanting & np.isfinite(times_s) & ~_within(times_s, track)).any():
        progress.warn(f"{outside.sum()} photos lie outside the track. {_spans(times_s, track)}")
    if (in_gap := wanting & ~moved & _within(times_s, track)).any():
        progress.warn(
            f"{in_gap.sum()} photos fall in gaps of over {track.max_gap_s:g} s in {track.name}. "
            "MAX_TRACK_GAP_S bridges longer ones."
        )
    taken = {role: moved if role in _POSITION else np.isnan(own[role]) for role in own}
    return {role: np.where(taken[role], logged.get(role, np.nan), own[role]) for role in own}


def _read_track_table(path: Path, has_time_zone: bool) -> Features:
    if path.is_file():
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise UserError(f"{path.name} is over {MAX_TABLE_BYTES >> 30} GiB. Split it by day.")
        if path.suffix.lower() == ".gpx":
            return read_gpx(path)
        if is_solution_file(path):
            return read_solution_file(path, has_time_zone)
    return read_table(str(path))


def _values(table: Features, crs: str | None) -> dict[str, Array]:
    roles = ("longitude", "latitude", "x", "y", "fix", *_MEASURES, *_ERRORS)
    found = {role: name for role in roles if (name := columns.find(table, role))}
    has_degrees = table.crs or {"longitude", "latitude"} <= found.keys()
    if not (has_degrees or (crs and {"x", "y"} <= found.keys())):
        raise UserError(
            f"{table.name} needs columns called latitude and longitude, or x and y with "
            f"TRACK_CRS. The columns are: {', '.join(table.fields)}."
        )
    longitude, latitude = locate(table, PositionSettings(None, None, crs), None).lonlat.T
    measured_roles = [role for role in (*_MEASURES, *_ERRORS) if role in found]
    values = {role: read_measurement(table, found[role], role) for role in measured_roles}
    if "range" in values:  # Sounders write 0 when they lose the bottom.
        values["range"] = np.where(values["range"] == 0, np.nan, np.abs(values["range"]))
    if "fix" in found:
        words = (str(cell).strip().lower() for cell in table.fields[found["fix"]])
        named = [_FIX_CODES.get(word, np.nan) for word in words]
        values["fix"] = np.fmax(try_numbers(table, found["fix"])[0], named)
    return values | {"longitude": longitude, "latitude": latitude}


def _within(times_s: Array, track: Track) -> Array:
    first_s, last_s = track.times_s[0] - _SAME_TIME_S, track.times_s[-1] + _SAME_TIME_S
    return np.asarray((times_s >= first_s) & (times_s <= last_s))


def _spans(times_s: Array, track: Track) -> str:
    return (
        f"The photos run from {shown_span(times_s)}, "
        f"and {track.name} from {shown_span(track.times_s)}."
    )


def _mismatch(times_s: Array, track: Track, offset_s: float) -> str:
    """Say how far off the clock seems, in whole or half hours if those fit as well as any."""
    centring_s = (track.times_s[[0, -1]].sum() - np.nanmin(times_s) - np.nanmax(times_s)) / 2
    shifts_s = [round(centring_s / step_s) * step_s for step_s in (3600, 1800, 1)]
    counts = [_within(times_s + shift_s, track).sum() for shift_s in shifts_s]
    likely_s = next(s for s, n in zip(shifts_s, counts, strict=True) if n >= 0.8 * max(counts))
    return (
        f"No photo was taken during the track. {_spans(times_s, track)} If it is the right "
        f"track, the likely CLOCK_OFFSET is {shown_offset(offset_s + likely_s)}. "
        "For whole hours, check TIME_ZONE and TRACK_TIME_ZONE first."
    )
