"""The time of each row of a track."""

from datetime import UTC, datetime, tzinfo

import numpy as np

from ...errors import UserError
from ..arrays import Array
from ..geo.vector import Features
from ..survey import columns
from ..tables.numbers import try_numbers
from .times import DAY_S, GPS_TIME, epoch_s, read_time

_UNIX_RANGE_S = (6e8, 4e9)  # From 1989 to 2096.
_SPREADSHEET_1970 = 25_569  # Spreadsheets count days from 1900.
_SPREADSHEET_LONGEST_DAYS = 10


def row_times_s(table: Features, zone: tzinfo | None, near_s: float) -> Array:
    """Return seconds since 1970, NaN for blanks. 04/12 is the date nearer to `near_s`."""
    day, clock = (columns.find(table, role) for role in ("date", "time"))
    if (column := clock or day) is None:
        raise UserError(
            f"{table.name} has no time column. Call it time, timestamp or datetime. "
            f"The columns are: {', '.join(table.fields)}."
        )
    zone = zone or (GPS_TIME if column.upper() == "GPST" else None)
    values, is_text = try_numbers(table, column)
    filled = is_text | np.isfinite(values)
    if not filled.any():
        raise UserError(f"The column {column} of {table.name} is empty.")
    if not is_text.any() and (counted_s := _counted_s(values, zone)) is not None:
        return counted_s
    texts = [str(cell) for cell in table.fields[column]]
    if day and clock and read_time(texts[filled.argmax()]) is None:
        texts = [
            f"{first} {second}" for first, second in zip(table.fields[day], texts, strict=True)
        ]
    readings = [
        np.array([epoch_s(read_time(text, day_first), zone) for text in texts])
        for day_first in (True, False)
    ]
    if (unreadable := filled & np.isnan(readings[0])).any():
        row = int(unreadable.argmax())
        raise UserError(
            f"{table.name}, data row {row + 1}: '{texts[row]}' in column {column} is not a date "
            "and time. Write it as 2023-12-04 05:26:10, or add a date column."
        )
    return min(readings, key=lambda times_s: np.nanmax(np.abs(times_s - near_s)))


def _counted_s(values: Array, zone: tzinfo | None) -> Array | None:
    """Read Unix time in any unit, or a spreadsheet's days, by the size of the numbers."""
    values = np.where(values > 0, values, np.nan)  # Loggers write 0 until they know the time.
    if np.isnan(values).all():
        return None
    low, high = np.nanmin(values), np.nanmax(values)
    for per_second in (1, 1e3, 1e6, 1e9):
        if _UNIX_RANGE_S[0] < low / per_second <= high / per_second < _UNIX_RANGE_S[1]:
            return _from_wall_s(values / per_second, zone if zone is GPS_TIME else None)
    wall_s = (values - _SPREADSHEET_1970) * DAY_S
    is_days = _UNIX_RANGE_S[0] < np.nanmin(wall_s) < _UNIX_RANGE_S[1]
    return (
        _from_wall_s(wall_s, zone) if is_days and high - low < _SPREADSHEET_LONGEST_DAYS else None
    )


def _from_wall_s(wall_s: Array, zone: tzinfo | None) -> Array:
    first = datetime.fromtimestamp(np.nanmin(wall_s), UTC)
    return wall_s + (epoch_s(first.replace(tzinfo=None), zone) - first.timestamp())
