"""CSV tables that are safe to open in a spreadsheet."""

import csv
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..arrays import Array
from ..classes import Legend

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Write rows under the union of their keys. The byte-order mark tells Excel it is UTF-8."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, columns)
        writer.writerow({column: safe_cell(column) for column in columns})
        writer.writerows({key: safe_cell(value) for key, value in row.items()} for row in rows)


def rows_by_class(legend: Legend, figures: Mapping[str, Array]) -> list[dict[str, object]]:
    """Turn columns that have a value for each class into rows."""
    return [
        {"class_name": name} | {key: values[row].item() for key, values in figures.items()}
        for row, name in enumerate(legend.names)
    ]


def safe_cell(value: object) -> object:
    """Return a value as it should be written."""
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.12g}"
    # A name such as "=A1" must stay a name.
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
