"""A solution file of RTKLIB or Emlid Studio (.pos, .llh) as a table."""

import re
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pyproj

from ...errors import UserError
from ..arrays import Array
from ..geo.vector import Features
from ..tables.reading import read_text

_SUFFIXES = (".pos", ".llh")
_HEADER = re.compile(r"^[ \t]*%[ \t]*(GPST|UTC|JST)\b(.*[\s,;]Q[\s,;].*)", re.MULTILINE)
_SEPARATOR = re.compile(r"[\s,;]+")
_TIME_ZONES = {"GPST": " GPS", "UTC": "Z", "JST": "+09:00"}
_DEFAULT_COLUMNS = "latitude(deg) longitude(deg) height(m) Q ns sdn(m) sde(m)"
_ECEF_COLUMNS = ("x-ecef(m)", "y-ecef(m)", "z-ecef(m)")
_DMS_UNIT = "(d'\")"
# Height is left out: it is ellipsoidal, and a negative altitude would be taken for a range.
_FIELD_NAMES = {"Q": "fix", "sdn(m)": "sdn", "sde(m)": "sde"}
_QUALITY_CODES = range(8)
_GPS_EPOCH = datetime(1980, 1, 6)
_PROBE_BYTES = 8192


def is_solution_file(path: Path) -> bool:
    """Recognise the format by its suffix, or by its column header under any other suffix."""
    with path.open("rb") as file:
        head = file.read(_PROBE_BYTES).decode("ascii", "ignore")
    return path.suffix.lower() in _SUFFIXES or bool(_HEADER.search(head))


def read_solution_file(path: Path, has_time_zone: bool) -> Features:
    """Read times, positions and their quality. `has_time_zone` says if TRACK_TIME_ZONE is set."""
    text = "\n".join(read_text(path).splitlines())
    if not text.strip():
        raise UserError(f"{path.name} is empty.")
    header = _HEADER.search(text)
    if not (header or has_time_zone):
        raise UserError(
            f"{path.name} has no header that says whether its times are GPS time or UTC, which "
            "differ by 18 s. Set TRACK_TIME_ZONE to GPS, which is RTKLIB's default, or to UTC."
        )
    if "lat/lon/height=Tokyo" in text:
        raise UserError(f"{path.name} uses the Tokyo datum. Export the solution in WGS84.")
    labels = _SEPARATOR.split((header[2] if header else _DEFAULT_COLUMNS).strip(" \t\r,;"))
    widths = [3 if label.endswith(_DMS_UNIT) else 1 for label in labels]
    times, values = _parse_rows(text, sum(widths), path.name)
    columns = dict(zip(labels, np.split(values, np.cumsum(widths)[:-1], axis=1), strict=True))
    # Decimal commas, or another layout without its header, shift the columns.
    has_whole_degrees = not header and not (values[:, 0] % 1).any()
    if has_whole_degrees or not np.isin(columns["Q"], _QUALITY_CODES).all():
        raise UserError(
            f"The rows of {path.name} do not match the columns {', '.join(labels[:4])}. "
            "Export the solution with its header, and with decimal points."
        )
    zone = _TIME_ZONES[header[1]] if header else ""
    fields = {"time": np.array([time + zone for time in times], object)}
    fields |= _convert_positions(columns, path.name)
    fields |= {name: columns[key][:, 0] for key, name in _FIELD_NAMES.items() if key in columns}
    return Features(path.name, None, np.full(len(times), None), fields)


def _parse_rows(text: str, value_count: int, file_name: str) -> tuple[list[str], Array]:
    """Return each row's time, and the first `value_count` numbers after it."""
    lines = [
        (line_number, line)
        for line_number, raw_line in enumerate(text.splitlines(), 1)
        if (line := raw_line.strip(" \t,;")) and not line.startswith("%")
    ]
    times, rows = list[str](), list[list[float]]()
    for line_number, line in lines:
        cells = _SEPARATOR.split(line)
        try:
            if len(cells) < 2 + value_count:
                if line_number == lines[-1][0] and rows:
                    break  # A receiver that loses power truncates its last line.
                raise ValueError(f"expected {2 + value_count} values, found {len(cells)}")
            rows.append([float(cell) for cell in cells[2 : 2 + value_count]])
            times.append(_format_time(*cells[:2]))
        except (ValueError, OverflowError) as error:
            raise UserError(
                f"{file_name}, line {line_number}, is not an RTKLIB solution row: {error}."
            ) from error
    if not rows:
        raise UserError(f"{file_name} has no solution rows.")
    return times, np.array(rows)


def _format_time(first: str, second: str) -> str:
    """Join a date and a time of day, or convert a GPS week and a time of week in seconds."""
    if first.isdecimal():
        return (_GPS_EPOCH + timedelta(weeks=int(first), seconds=float(second))).isoformat(" ")
    return f"{first} {second}"


def _convert_positions(columns: dict[str, Array], file_name: str) -> dict[str, Array]:
    if columns.keys() >= set(_ECEF_COLUMNS):
        transformer = pyproj.Transformer.from_crs("EPSG:4978", "EPSG:4979")
        x, y, z = (columns[label][:, 0] for label in _ECEF_COLUMNS)
        latitude, longitude, _ = transformer.transform(x, y, z)
        return {"latitude": latitude, "longitude": longitude}
    positions = {
        # The sign is on the degrees, even where they are -0.
        name: np.copysign(np.abs(parts) @ 60.0 ** -np.arange(parts.shape[1]), parts[:, 0])
        for label, parts in columns.items()
        if (name := label.partition("(")[0]) in ("latitude", "longitude")
    }
    if len(positions) < 2:
        raise UserError(
            f"{file_name} has the columns {', '.join(list(columns)[:3])}. Export the solution as "
            "Lat/Lon/Height or X/Y/Z-ECEF."
        )
    if any((np.abs(degrees) > 360).any() for degrees in positions.values()):
        raise UserError(f"The positions in {file_name} are not degrees. Export it with its header.")
    return positions
