"""A Seatizen session folder: its tables joined by file name, and its frames on disk."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC
from pathlib import Path

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..geo.vector import Features
from ..photos.files import find_photos
from ..survey import columns
from ..survey.measurements import read_measurement
from ..survey.scores import score_columns
from ..tables.numbers import numbers, try_numbers
from ..tables.reading import read_table
from .photos import read_photos
from .settings import ImportSettings
from .shots import FIELD_NAMES, Shot
from .times import read_time

# In order of preference: scores before presences, and today's names before older ones.
_PREDICTIONS = (
    "METADATA/predictions_scores_gps.csv",
    "METADATA/metadata_scores_gps.csv",
    "PROCESSED_DATA/IA/*_scores.csv",
    "METADATA/predictions_gps.csv",
    "METADATA/metadata_gps.csv",
)
_FRAME_TABLES = ("METADATA/metadata.csv", *(p for p in _PREDICTIONS if p.startswith("METADATA")))
_FILTER = "PROCESSED_DATA/IA/*jacques*.csv"
_USELESS_ABOVE = 0.306


def is_session(folder: Path) -> bool:
    """Tell whether a folder is a session that lists its frames."""
    return bool(_files(folder, _FRAME_TABLES))


def read_session(
    folder: Path, settings: ImportSettings, progress: Progress
) -> tuple[list[Shot], dict[str, Array]]:
    """Return a session's frames, and their class scores if it has any."""
    path = _files(folder, _FRAME_TABLES)[0]
    table = _without_drone_angles(read_table(str(path)))
    names = _names(table)
    shots = [Shot(*pair, None) for pair in zip(names, _paths(folder, table), strict=True)]
    if absent := sum(not shot.path for shot in shots):
        progress.warn(f"{absent} of the {len(shots)} frames in {table.name} are not on disk.")
    _fill(shots, table)
    scores: dict[str, Array] = {}
    for source in _files(folder, _PREDICTIONS):
        predictions = table if source == path else read_table(str(source))
        if ((rows := _rows(predictions, names)) >= 0).any():  # A drone's are of tiles.
            progress.info(f"The class scores come from {source.name}.")
            found = score_columns(predictions, None, (), progress)
            scores = {name: _joined(numbers(predictions, name), rows) for name in found}
            _fill(shots, predictions)
            break
    for source in _files(folder, [_FILTER])[-1:]:
        _mark_usable(shots, read_table(str(source)), progress)
    if columns.find(table, "heading") is None:  # A drone's attitude is in its photos.
        _fill_from_headers(shots, settings, progress)
    return shots, scores


def _files(folder: Path, patterns: Sequence[str]) -> list[Path]:
    def any_case(pattern: str) -> str:
        return "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in pattern)

    found = (path for pattern in patterns for path in sorted(folder.glob(any_case(pattern))))
    return [path for path in found if not path.name.startswith(".")]


def _without_drone_angles(table: Features) -> Features:
    """A drone's pitch and yaw columns are its airframe's, or measured from the horizon."""
    if not any(name.lower().startswith("gimbal") for name in table.fields):
        return table
    angles = ("roll", "pitch", "yaw")
    kept = {
        name: cells for name, cells in table.fields.items() if not name.lower().endswith(angles)
    }
    return replace(table, fields=kept)


def _paths(folder: Path, table: Features) -> list[str]:
    """Find each row's image by its listed path, which starts at the session, or by its name."""
    on_disk = {}
    for photo in find_photos(folder):
        for key in (photo.name, "/".join(photo.parts[len(folder.parts) :])):
            on_disk[key.lower()] = str(photo)
    names = _names(table)
    listed = (str(cell).partition("/")[2] for cell in table.fields.get("relative_file_path", names))
    return [
        on_disk.get(path.lower()) or on_disk.get(name.lower(), "")
        for path, name in zip(listed, names, strict=True)
    ]


def _names(table: Features) -> list[str]:
    return [str(name).strip() for name in table.fields[table.field_named("FileName", "PHOTOS")]]


def _rows(table: Features, names: Sequence[str]) -> Array:
    """Return the table's row for each name, or -1."""
    rows = {name.lower(): row for row, name in enumerate(_names(table))}
    return np.array([rows.get(name.lower(), -1) for name in names])


def _joined(values: Array, rows: Array) -> Array:
    return np.where(rows >= 0, values[rows], np.nan)


def _fill(shots: Sequence[Shot], table: Features) -> None:
    """Give the shots the table's measurements and times, where they have none yet."""
    names = [shot.name for shot in shots]
    rows = np.arange(len(shots)) if names == _names(table) else _rows(table, names)
    for role in FIELD_NAMES:
        if column := columns.find(table, role):
            _offer(shots, role, _joined(read_measurement(table, column, role), rows))
    if column := columns.find(table, "time"):
        for shot, row in zip(shots, rows, strict=True):
            if row >= 0 and not shot.time and (time := read_time(str(table.fields[column][row]))):
                shot.time = time.replace(tzinfo=time.tzinfo or UTC)


def _offer(shots: Sequence[Shot], role: str, values: Array) -> None:
    for shot, value in zip(shots, values.tolist(), strict=True):
        if not math.isnan(value):
            shot.values.setdefault(role, value)


def _mark_usable(shots: Sequence[Shot], table: Features, progress: Progress) -> None:
    useless = np.full(len(table), np.nan)
    if flag := columns.find(table, "unusable"):
        useless = try_numbers(table, flag)[0]
    if np.isnan(useless).all():
        useless = numbers(table, table.field_named("Score", "PHOTOS"))
    usable = _joined(~(useless > _USELESS_ABOVE), _rows(table, [shot.name for shot in shots]))
    _offer(shots, "usable", usable)
    progress.info(f"{table.name} marks {(usable == 0).sum()} frames as unusable.")


def _fill_from_headers(shots: Sequence[Shot], settings: ImportSettings, progress: Progress) -> None:
    paths = [Path(shot.path) for shot in shots if shot.path]
    headers = {photo.path: photo for photo in read_photos(paths, settings, progress)}
    for shot in shots:
        if photo := headers.get(shot.path):
            shot.values = photo.values | shot.values
            shot.time = photo.time or shot.time


def refuse_sessions_within(folder: Path) -> None:
    """Stop a folder of sessions from being read as plain photos, without its tables."""
    if sessions := _files(folder, [f"*/{pattern}" for pattern in _FRAME_TABLES]):
        raise UserError(
            f"{folder} holds Seatizen sessions, such as {sessions[0].parents[1].name}. "
            "Give one session's folder as PHOTOS."
        )
