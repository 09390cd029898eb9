"""Find each photo's position, in its own table or by name in a table of positions."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import shapely

from ...errors import UserError
from ..arrays import Array
from ..classes import name_key
from ..geo.vector import Features
from ..photos.files import PHOTO_SUFFIXES
from ..survey.frames import PositionSettings, assign_geometries, column_positions, get_centres
from . import cpce, schema
from .records import CoverRecords
from .schema import get_texts

_FILE_SUFFIXES = (*PHOTO_SUFFIXES, cpce.SUFFIX, ".heic", ".dng", ".cr2", ".nef", ".arw", ".orf")
_NO_MATCH = -1


def get_table_settings(table: Features, settings: PositionSettings) -> PositionSettings:
    """Return `settings` without X_FIELD and Y_FIELD if they name columns of another table."""
    keys = set(map(name_key, table.fields))
    if any(name and name_key(name) in keys for name in (settings.x_field, settings.y_field)):
        return settings
    return replace(settings, x_field=None, y_field=None)


def read_own_positions(table: Features, settings: PositionSettings) -> Array | None:
    """Return the (rows, 2) coordinates that a table holds, or None if it holds none."""
    settings = get_table_settings(table, settings)
    if settings.x_field or settings.y_field:
        points = column_positions(table, settings)[0]
    elif not shapely.is_missing(table.geometries).all():
        points = get_centres(table.geometries)
    elif schema.find_position_columns(table):
        points = column_positions(table, settings)[0]
    else:
        return None
    return points if np.isfinite(points).all(axis=1).any() else None


class PositionIndex:
    """A table of positions, indexed by the photo or quadrat name of each row."""

    def __init__(self, table: Features, settings: PositionSettings, raster_crs: str | None) -> None:
        self.layer = assign_geometries(table, get_table_settings(table, settings), raster_crs)
        self._identifiers = _find_name_columns(table)
        if not self._identifiers:
            raise UserError(
                f"POSITIONS: {table.name} has no column of photo or quadrat names, such as Name. "
                f"Its columns are: {', '.join(table.fields)}."
            )
        photo_columns = [n for n in schema.find_columns(table, "photo") if n in self._identifiers]
        self.name_columns = photo_columns or self._identifiers[:1]
        self._wkb = shapely.to_wkb(self.layer.geometries)
        self._texts = {name: get_texts(table, name) for name in self._identifiers}
        located_rows = np.flatnonzero(shapely.get_num_coordinates(self.layer.geometries)).tolist()
        self._indices: dict[Callable[[str], str], dict[str, list[int]]] = {}
        for get_key in (_get_path_key, _get_file_key, _get_stem_key):
            index = self._indices[get_key] = defaultdict(list)
            for name in self.name_columns:
                for row in located_rows:
                    index[get_key(self._texts[name][row])].append(row)
            index.pop("", None)

    def match_photos(self, records: CoverRecords) -> Array:
        """Return the row of `layer` for each photo of `records`, or -1 where it has none."""
        photos = records.table.take(records.rows)
        texts = {name: get_texts(photos, name) for name in _find_name_columns(records.table)}
        own_keys = {name_key(name): name for name in self._identifiers}
        shared = {name: own_keys[name_key(name)] for name in texts if name_key(name) in own_keys}
        same_names = [name for name in shared if shared[name] in self.name_columns]
        photo_columns = [name for name in schema.find_columns(photos, "photo") if name in texts]
        name_columns = [*same_names, *photo_columns] or list(texts)[:1]
        matches = np.full(len(photos), _NO_MATCH)
        for photo in range(len(photos)):
            names = [texts[name][photo] for name in name_columns]
            rows = next(filter(None, map(self._find_rows, names)), [])
            if len(set(self._wkb[rows])) > 1:  # Quadrat 1 exists on every transect.
                context = [(own, name_key(texts[name][photo])) for name, own in shared.items()]
                rows = self._resolve_duplicates(rows, context, records, photo, names[0])
            matches[photo] = rows[0] if rows else _NO_MATCH
        return matches

    def describe_names(self) -> str:
        """Return the name column and its first value, for messages."""
        column = self.name_columns[0]
        return f"{column} of {self.layer.name}, which has names such as '{self._texts[column][0]}'"

    def _find_rows(self, name: str) -> list[int]:
        found = (index.get(get_key(name)) for get_key, index in self._indices.items())
        return next(filter(None, found), [])

    def _resolve_duplicates(
        self,
        rows: list[int],
        context: list[tuple[str, str]],
        records: CoverRecords,
        photo: int,
        name: str,
    ) -> list[int]:
        """Keep the `rows` that agree with the photo in its other identifier columns."""
        for column, key in context:
            if column not in self.name_columns:
                rows = [row for row in rows if name_key(self._texts[column][row]) == key]
        if conflicts := [row for row in rows if self._wkb[row] != self._wkb[rows[0]]]:
            raise UserError(
                f"{records.table.name}, data row {records.rows[photo] + 1}: '{name}' has "
                f"different positions in data rows {rows[0] + 1} and {conflicts[0] + 1} of "
                f"{self.layer.name}. Make the names unique."
            )
        return rows


def locate_photos(
    records: CoverRecords,
    indices: Sequence[PositionIndex],
    settings: PositionSettings,
    raster_crs: str | None,
) -> list[tuple[Array, Features]]:
    """Return pairs of photo indices and a layer with their geometries.

    A match in `indices` takes precedence over a position in the photo's own table.
    """
    is_pending = np.ones(len(records.rows), bool)
    located = []
    for index in indices:
        matches = index.match_photos(records)
        photos = np.flatnonzero(is_pending & (matches != _NO_MATCH))
        located.append((photos, replace(index.layer, fields={}).take(matches[photos])))
        is_pending[photos] = False
    if is_pending.any() and read_own_positions(records.table, settings) is not None:
        own_settings = get_table_settings(records.table, settings)
        rows = records.rows if records.position_rows is None else records.position_rows
        layer = assign_geometries(records.table.take(rows), own_settings, raster_crs)
        photos = np.flatnonzero(is_pending & (shapely.get_num_coordinates(layer.geometries) > 0))
        located.append((photos, layer.take(photos)))
    return [(photos, layer) for photos, layer in located if len(photos)]


def describe_photo(records: CoverRecords, photo: int) -> str:
    """Return the file, data row and name of a photo, for messages."""
    row = records.rows[photo]
    first_row = records.table.take(np.array([row]))
    names = [f" ('{get_texts(first_row, n)[0]}')" for n in _find_name_columns(first_row)[:1]]
    return f"{records.table.name}, data row {row + 1}{''.join(names)}"


def _find_name_columns(table: Features) -> list[str]:
    return schema.find_identifiers(table) or schema.find_fallback_identifier(table)


def _split_path(name: str) -> list[str]:
    return re.split(r"[/\\]", unicodedata.normalize("NFKC", name).casefold())


def _get_path_key(name: str) -> str:
    """Return the last directory and the file name, or nothing for a bare name."""
    parts = _split_path(name)
    return "/".join(parts[-2:]) if len(parts) > 1 else ""


def _get_file_key(name: str) -> str:
    return _split_path(name)[-1]


def _get_stem_key(name: str) -> str:
    key = _get_file_key(name)
    return key.rpartition(".")[0] if key.endswith(_FILE_SUFFIXES) else key
