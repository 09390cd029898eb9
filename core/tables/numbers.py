"""Parse cells as numbers: decimal commas, digit grouping, percentages and angles."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from ...errors import UserError
from ..arrays import Array
from ..geo.vector import Features

_BLANKS = {"", "-", "--", "?", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
_BLANKS |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#valeur!", "#nombre!"}
# Values that loggers and GIS exports write for "no data". Larger magnitudes are float32's limit.
_NODATA_VALUES = (-999, -999.9, -999.99, -9999, -9999.9, -9999.99, -32768, -99999, -999999)
_MAX_MAGNITUDE = 1e30
_WORDY = re.compile("[_bchjklopqruvxz]")  # No spelling of a number has these characters.
_SEXAGESIMAL = re.compile(
    r"([nsew-])?\s*([\d.]+)\s*(?:°|deg)?\s*(?:([\d.]+)\s*['′’]\s*(?:([\d.]+)\s*(?:[\"″”]|''))?)?"
    r"\s*([nsew])?"
)
_DIGITS_AND_MARKS = re.compile(r"[-+]?[\d.,]*\d")
# One mark before three digits is either a decimal mark or a thousands separator.
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")


def numbers(table: Features, column: str) -> Array:
    """Return a column as floats, with NaN for blanks and nodata values such as -9999."""
    return _require_numbers(table, column, *try_numbers(table, column))


def parse_coordinates(table: Features, column: str) -> Array:
    """Return a column as `numbers` does, and also accept hemisphere letters, as in `21.5 S`."""
    return _require_numbers(table, column, *_parse_column(table.fields[column], True))


def try_numbers(table: Features, column: str) -> tuple[Array, Array]:
    """Return a column as floats, and which of its cells are neither blank nor a number."""
    return _parse_column(table.fields[column], False)


def describe_cell(table: Features, column: str, row: int) -> str:
    """Return the file, data row, column and value of a cell, as the start of a message."""
    return f"{table.name}, data row {row + 1}: {column} is {table.fields[column][row]}"


def find_decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks that `cells` prove to be in use. `1,200` proves none."""
    marks = set()
    for cell in cells:
        text = cell.strip(" %").replace("−", "-")
        if not _DIGITS_AND_MARKS.fullmatch(text) or _AMBIGUOUS.fullmatch(text):
            continue
        if grouped := _GROUPED.fullmatch(text):
            marks.add("," if grouped[1] == "." else ".")
        elif len(found := re.findall("[.,]", text)) == 1:
            marks.add(found[0])
    return marks


def parse_number(cell: str, decimal_marks: set[str], is_coordinate: bool = False) -> float | None:
    """Parse a number, a percentage or an angle. Return NaN for a blank, and None for other text.

    `decimal_marks` decides whether `1,200` is 1200 or 1.2; if it is empty, the result is None.
    Hemisphere letters are accepted only with `is_coordinate`, since N11 and S1 are also codes.
    """
    text = unicodedata.normalize("NFKC", cell.replace("″", '"').replace("º", "°"))
    text = text.strip().lower().replace("−", "-").removeprefix("'")
    if text in _BLANKS:
        return math.nan
    if _WORDY.search(text):  # Spares a column of file names the work below.
        return None
    grouped = _GROUPED.fullmatch(text)
    if grouped and _AMBIGUOUS.fullmatch(text):
        if not decimal_marks and grouped[1] == ",":
            return None
        is_grouped = bool(decimal_marks) and grouped[1] not in decimal_marks
    else:
        is_grouped = bool(grouped)
    text = (text.replace(grouped[1], "") if grouped and is_grouped else text).replace(",", ".")
    try:
        if text.endswith("%"):
            return float(text[:-1]) / 100
        if angle := _SEXAGESIMAL.fullmatch(text):
            before, *parts, after = angle.groups()
            if not is_coordinate and {before, after} & set("nsew"):
                return None
            size = sum(float(part or 0) / 60**power for power, part in enumerate(parts))
            return -size if {before, after} & {"-", "s", "w"} else size
        value = float(re.sub(r"\s|m$", "", text))
    except ValueError:
        return None
    return value if math.isfinite(value) else math.nan


def parse_plain_floats(cells: Array) -> Array | None:
    """Return text cells as floats if `float` accepts every one, and none has an underscore."""
    try:
        values = cells.astype(float)
    except ValueError:
        return None
    return None if "_" in "".join(cells) else values


def _parse_column(cells: Array, is_coordinate: bool) -> tuple[Array, Array]:
    unreadable = np.zeros(len(cells), bool)
    if cells.dtype.kind in "biuf":
        values = cells.astype(float)
    else:
        texts = list(map(str, cells))
        distinct = set(texts)
        marks = find_decimal_marks(distinct)
        parsed = {text: parse_number(text, marks, is_coordinate) for text in distinct}
        values = np.array([parsed[text] for text in texts], float)
        if None in parsed.values():
            unreadable = np.array([parsed[text] is None for text in texts])
    is_missing = np.isin(values, _NODATA_VALUES) | (np.abs(values) > _MAX_MAGNITUDE)
    return np.where(is_missing, np.nan, values), unreadable


def _require_numbers(table: Features, column: str, values: Array, unreadable: Array) -> Array:
    if not unreadable.any():
        return values
    row = int(unreadable.argmax())
    text = str(table.fields[column][row]).strip()
    location = f"{table.name}, data row {row + 1}: '{text}' in column {column}"
    if _AMBIGUOUS.fullmatch(text):
        raise UserError(
            f"{location} is ambiguous. "
            f"Write it as {text.replace(',', '')} or as {text.replace(',', '.')}."
        )
    raise UserError(f"{location} is not a number. Correct it, or empty the cell.")
