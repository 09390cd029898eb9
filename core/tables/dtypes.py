"""Choose a column's data type. Text becomes numeric only where that changes no code."""

import math
import re

import numpy as np

from ..arrays import Array
from .numbers import find_decimal_marks, parse_number, parse_plain_floats

_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
_ZERO_PADDED = re.compile(r"-?0\d+")
# Other letters and symbols mark a code, a unit or an angle, which only a column's use can tell.
_BARE_NUMBER = re.compile(r"'?[-−+]?[\d\s.,]+([eE][-+]\d+)?")
_LONG_DECIMAL = re.compile(r"[.,]\d{5}")  # Only a measurement has so many decimals.
_SAMPLE_ROW_COUNT = 10_000


def convert_column(cells: Array, table_decimal_marks: set[str], may_hold_codes: bool) -> Array:
    """Return text `cells` as integers or floats, or unchanged if they are not plain numbers.

    `table_decimal_marks` resolves `1,200` where the column itself does not. With
    `may_hold_codes`, the column also stays text if a number would print differently, as 1.10 does.
    """
    if all(map(_INTEGER.fullmatch, cells)):
        return cells.astype(np.int64)
    sample = set(cells[:_SAMPLE_ROW_COUNT])
    if any(map(_ZERO_PADDED.fullmatch, sample)) or all(map(str.isdecimal, cells)):
        return cells
    marks = find_decimal_marks(sample) or table_decimal_marks
    values = None if marks == {","} else parse_plain_floats(cells)
    if values is None:
        values = _parse_bare_numbers(cells, marks)
    if values is None:
        return cells
    row_count = len(cells) if may_hold_codes else _SAMPLE_ROW_COUNT
    filled = ~np.isnan(values[:row_count])
    parsed = dict(zip(cells[:row_count][filled], values[:row_count][filled].tolist(), strict=True))
    is_lossy = _changes_spelling(parsed) if may_hold_codes else _merges_codes(parsed)
    return cells if is_lossy else values


def _parse_bare_numbers(cells: Array, decimal_marks: set[str]) -> Array | None:
    parsed: dict[str, float] = {}
    for cell in cells:
        if cell not in parsed:
            value = parse_number(cell, decimal_marks)
            if value is None or not (math.isnan(value) or _BARE_NUMBER.fullmatch(cell)):
                return None
            parsed[cell] = value
    return np.array([parsed[cell] for cell in cells])


def _changes_spelling(parsed: dict[str, float]) -> bool:
    """Tell whether a value prints unlike its cell. Integers written as 1.0 are still integers."""
    if all(re.fullmatch(r"-?\d+([.,]0+)?", cell.strip()) for cell in parsed):
        return False
    if any(map(_LONG_DECIMAL.search, parsed)):
        return False
    return any(f"{value:.15g}" != cell.strip() for cell, value in parsed.items())


def _merges_codes(parsed: dict[str, float]) -> bool:
    """Tell whether two cells such as 1.1 and 1.10 have the same value."""
    decimals = [(cell.strip(), value) for cell, value in parsed.items() if value > 1 and value % 1]
    return len({cell for cell, _ in decimals}) > len({value for _, value in decimals})
