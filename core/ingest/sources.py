"""Read each source as cover records or as a table of positions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..classes import name_key
from ..geo.vector import Features, split_source
from ..survey.frames import MAX_FRAMES, PositionSettings
from ..tables.headers import is_code_column
from ..tables.reading import read_table_with_codes
from . import cpce, schema
from .long import read_long, require_wide_layout
from .positions import read_own_positions
from .records import CoverRecords, factorize
from .scaling import convert_amounts
from .wide import read_wide

MAX_ROWS = MAX_FRAMES
_CORALNET_SUMMARY = "ALL IMAGES"


def read_source(source: str, class_field: str | None) -> Features | list[CoverRecords]:
    """Return the records of CPCe files, or else the source as a table."""
    path = split_source(source)[0]
    if files := cpce.find_cpc_files(path):
        return [cpce.read_cpc(file) for file in files]
    if path.is_dir() and not path.suffix:  # A geodatabase is a directory too.
        raise UserError(f"{path} is a directory with no CPCe {cpce.SUFFIX} file.")
    table = read_table_with_codes(source, partial(is_code_column, chosen=[class_field]))
    if len(table) > MAX_ROWS:
        raise UserError(
            f"{table.name} has {len(table):,} rows; the limit is {MAX_ROWS:,}. "
            "Split it into several files, which are pooled."
        )
    if any(cells[-1] == _CORALNET_SUMMARY for cells in table.fields.values()):
        table = table.take(np.arange(len(table) - 1))
    return schema.rename_position_columns(table)


def require_column(tables: Sequence[Features], column: str | None, parameter: str) -> None:
    """Raise if the user named a `column` that none of the `tables` has."""
    if column and tables and not any(_find_column(table, column) for table in tables):
        tables[0].field_named(column, parameter)


def read_cover(
    table: Features,
    class_field: str | None,
    selected_keys: set[str],
    settings: PositionSettings,
    progress: Progress,
) -> CoverRecords | None:
    """Return the cover in a long or wide table, or None if it holds none."""
    positions = read_own_positions(table, settings)
    coordinates = {_find_column(table, name) for name in (settings.x_field, settings.y_field)}
    attributes = drop_columns(table, coordinates)
    label_column = _find_column(table, class_field)
    records = read_long(attributes, label_column, positions, selected_keys, progress)
    if records is None and (amounts := read_wide(attributes, selected_keys, progress)):
        if not selected_keys:
            require_wide_layout(amounts, positions)
        records = convert_amounts(amounts, selected_keys, progress)
    return None if records is None else replace(records, table=table)


def drop_pixel_columns(table: Features, settings: PositionSettings) -> Features:
    """Drop x and y where they vary within a photo, since they are then pixels of that photo."""
    names = [name for name in table.fields if name.lower() in ("x", "y")]
    if settings.x_field or not names or not schema.find_columns(table, "label"):
        return table
    for photo_column in schema.find_columns(table, "photo")[:1]:
        is_filled = schema.get_texts(table, names[0]) != ""
        keys = [schema.get_texts(table, name)[is_filled] for name in (photo_column, *names)]
        if len(factorize(*keys)[1]) > max(len(factorize(keys[0])[1]), is_filled.sum() / 2):
            return drop_columns(table, set(names))
    return table


def drop_columns(table: Features, names: set[str] | set[str | None]) -> Features:
    """Return `table` without the columns in `names`."""
    return replace(table, fields={n: cells for n, cells in table.fields.items() if n not in names})


def _find_column(table: Features, name: str | None) -> str | None:
    return next((n for n in table.fields if name and name_key(n) == name_key(name)), None)
