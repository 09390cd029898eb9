"""Find a table's header and rows, whatever its separator, titles and totals."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import charset_normalizer
import numpy as np

from ...errors import UserError
from ..arrays import Array
from ..geo.vector import Features, read_features, split_source
from ..photos.files import PHOTO_SUFFIXES
from .dtypes import convert_column
from .headers import UNIT_FACTORS, get_unit, is_code_column, split_words
from .numbers import find_decimal_marks
from .workbook import WORKBOOK_SUFFIXES, sheet_rows

MAX_TABLE_BYTES = 2**30
_CHUNK_ROWS = 256
_JOINT = "\r"  # No cell holds one, because reading turns every line ending into \n.
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_UNIT = re.compile(
    rf"\s*(|[-°%ms]|deg(rees)?|dd|score|{'|'.join(UNIT_FACTORS)}|\(\D*\)|\[\D*\])\s*", re.IGNORECASE
)
_SUMMARY_LABELS = {"total", "totals", "grand total", "sum", "mean", "average"}


def read_table(source: str) -> Features:
    """Read delimited text, a workbook or any vector layer. Columns of numbers become numeric."""
    return read_table_with_codes(source, is_code_column)


def read_table_with_codes(source: str, may_hold_codes: Callable[[str], bool]) -> Features:
    """Read a table. Columns whose name passes `may_hold_codes` keep spellings such as 1.10."""
    path, _ = split_source(source)
    suffix = path.suffix.lower() * path.is_file()
    if suffix in _TEXT_SUFFIXES + WORKBOOK_SUFFIXES and path.stat().st_size > MAX_TABLE_BYTES:
        raise UserError(f"{path.name} is over {MAX_TABLE_BYTES >> 30} GiB. Split it into surveys.")
    if suffix in WORKBOOK_SUFFIXES:
        table = _of_rows(partial(iter, sheet_rows(source)), path.name, may_hold_codes, set())
    elif suffix in _TEXT_SUFFIXES:
        table = _read_text(path, may_hold_codes)
    else:
        table = read_features(source)
    if not len(table):
        raise UserError(f"{table.name} has no rows.")
    return table


def _read_text(path: Path, may_hold_codes: Callable[[str], bool]) -> Features:
    text = read_text(path).encode()
    try:
        delimiter = _delimiter(text)
        # Spreadsheets write semicolons in the locales that have decimal commas.
        default_marks = {",", "."} if delimiter == ";" else set()
        return _of_rows(partial(_parsed, text, delimiter), path.name, may_hold_codes, default_marks)
    except csv.Error as error:
        raise UserError(f"{path.name} is not a valid CSV file: {error}") from error


def _of_rows(
    every_row: Callable[[], Iterator[list[str]]],
    file_name: str,
    may_hold_codes: Callable[[str], bool],
    default_decimal_marks: set[str],
) -> Features:
    filled = [sum(map(bool, row)) for row in islice(every_row(), 100)]
    # A title above the header fills few cells.
    start = next((i for i, count in enumerate(filled) if 2 * count > max(filled)), 0)
    rows = islice(every_row(), start, None)
    header = next(rows, [])
    packed, n_rows = _packed_columns(_data_rows(rows, header, file_name), len(header))
    first_rows = list(islice(every_row(), start + 1, start + 1 + _CHUNK_ROWS))
    names = _append_units(header, first_rows[0] if first_rows else [])
    marks = find_decimal_marks(chain.from_iterable(first_rows)) or default_decimal_marks
    fields: dict[str, Array] = {}
    for position, (name, parts) in enumerate(zip(names, packed, strict=True), 1):
        if name.casefold() in map(str.casefold, fields):
            raise UserError(f"{file_name} has two columns called '{name}'. Rename one.")
        joined = _JOINT.join(parts)
        if joined.strip(_JOINT):
            cells = np.array(joined.split(_JOINT), object)
            fields[name or f"unnamed_{position}"] = convert_column(
                cells, marks, may_hold_codes(name)
            )
        elif name:
            fields[name] = np.full(n_rows, np.nan)
    return Features(file_name, None, np.full(n_rows, None), fields)


def _append_units(header: list[str], first_row: list[str]) -> list[str]:
    """Return the column names, with any unit from a row of units that needs a conversion."""
    names = [name.strip() for name in header]
    if all(map(_UNIT.fullmatch, first_row)):
        for index, cell in enumerate(first_row[: len(names)]):
            unit = "".join(split_words(cell))
            if unit in UNIT_FACTORS and names[index] and not get_unit(names[index]):
                names[index] += f" ({unit})"
    return names


def read_text(path: Path) -> str:
    """Decode a text file in UTF-8, UTF-16 or Windows-1252."""
    text = charset_normalizer.from_path(
        path, cp_isolation=["ascii", "utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    if text is None:
        raise UserError(f"{path.name} is not a text table. Save it as CSV UTF-8.")
    return str(text)


def _parsed(text: bytes, delimiter: str) -> Iterator[list[str]]:
    stream = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=None)
    return filter(any, csv.reader(stream, delimiter=delimiter, skipinitialspace=True))


def _delimiter(text: bytes) -> str:
    parse = partial(_parsed, text)

    def usual_width(delimiter: str) -> int:
        widths = Counter(len(row) for row in islice(parse(delimiter), 100))
        return max(widths, key=lambda width: widths[width] * width, default=0)

    # Decimal commas also split a line, so another separator wins unless it is rare.
    delimiter = max(";\t|,", key=lambda d: (usual_width(d) - 1) * (1 if d == "," else 3))
    widths = {len(row) for row in islice(parse(","), 100)}
    if len(widths) == 1 and widths != {1} and delimiter not in "".join(next(parse(","))):
        return ","  # The other separator is inside cells, as in a list of labels.
    return delimiter


def _data_rows(rows: Iterator[list[str]], header: list[str], file_name: str) -> Iterator[list[str]]:
    width, number = len(header), 0
    for row in rows:
        # A footnote fills one cell, but so does a photo of which nothing else is known.
        is_alone = width > 1 and not any(islice(row, 1, None))
        # Joined files repeat their header.
        if row == header or (is_alone and not row[0].lower().endswith(PHOTO_SUFFIXES)):
            continue
        is_units = not number and all(map(_UNIT.fullmatch, row))
        if is_units or row[0].strip(" :").lower() in _SUMMARY_LABELS:
            continue
        number += 1
        if len(row) > width and any(row[width:]):
            raise UserError(
                f"{file_name}, data row {number}: {len(row)} values under "
                f"{width} column names. Check that row's separators."
            )
        yield row if len(row) == width else (row + [""] * width)[:width]


def _packed_columns(rows: Iterator[list[str]], width: int) -> tuple[list[list[str]], int]:
    """Join each column's cells into a few long strings: one string a cell takes ten times more."""
    columns: list[list[str]] = [[] for _ in range(width)]
    n_rows = 0
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        n_rows += len(chunk)
        for parts, cells in zip(columns, zip(*chunk, strict=True), strict=True):
            parts.append(_JOINT.join(cells))
    return columns, n_rows
