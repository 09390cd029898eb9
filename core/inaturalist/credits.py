"""The credits file, which is also the record of what was fetched."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path, PureWindowsPath
from typing import Any

from ...errors import UserError
from ..classes import name_key
from ..report.tables import safe_cell, write_csv
from ..tables.reading import read_table
from .search import licence_of
from .service import Record

COLUMNS = (
    "file", "class", "taxon", "observation_id", "observation_url", "photo_id", "attribution",
    "licence", "observer", "date", "place", "latitude", "longitude", "position_obscured",
)  # fmt: skip
_FILE_NAME = re.compile(r"(\d{1,10})_(\d{1,12})\.\w+")

Row = dict[str, Any]


def ids_in(file_name: str) -> tuple[int, int] | None:
    """Return the ids of the observation and the photo, if a file is named after them."""
    match = _FILE_NAME.fullmatch(file_name)
    return (int(match[1]), int(match[2])) if match else None


class Credits:
    """A table that grows by one whole row at a time."""

    def __init__(self, path: Path, unfinished: Collection[str]) -> None:
        """Open the table, less the rows of the file names that never reached their folder."""
        self.photo_ids: set[int] = set()
        self._counts = Counter[str]()
        self._spellings: dict[str, str] = {}
        rows = [row for row in _read(path) if _file_of(row).name not in unfinished]
        for row in rows:
            self._note(row)
        _replace(path, rows)
        self._file = path.open("a", newline="", encoding="utf-8-sig")
        self._writer = csv.DictWriter(self._file, list(rows[0] if rows else COLUMNS))
        self._needs_header = not rows

    def close(self) -> None:
        """Let go of the file."""
        self._file.close()

    def count(self, class_name: str) -> int:
        """Return how many photos a class has had, wherever they are now."""
        return self._counts[name_key(class_name)]

    def folder_name(self, class_name: str) -> str:
        """Return a class's name as earlier runs spelt it."""
        return self._spellings.get(name_key(class_name), class_name)

    def add(self, file: Path, observation: Record, photo: Record) -> None:
        """Credit a file, given relative to the table. The row outlives a killed process."""
        row = _credit(file, observation, photo)
        if self._needs_header:
            self._writer.writeheader()
            self._needs_header = False
        self._writer.writerow({column: safe_cell(value) for column, value in row.items()})
        self._file.flush()
        self._note(row)

    def _note(self, row: Row) -> None:
        # A spreadsheet may round an id or make a date of a class, but it leaves a path alone.
        file = _file_of(row)
        if ids := ids_in(file.name):
            row["observation_id"], row["photo_id"] = ids
            self.photo_ids.add(ids[1])
            self._counts[name_key(file.parent.name)] += 1
            self._spellings.setdefault(name_key(file.parent.name), file.parent.name)


def _credit(file: Path, observation: Record, photo: Record) -> Row:
    longitude, latitude = (observation.get("geojson") or {}).get("coordinates") or ("nan", "nan")
    return {
        "file": file.as_posix(),
        "class": file.parent.name,
        "taxon": (observation.get("taxon") or {}).get("name"),
        "observation_id": observation["id"],
        "observation_url": f"https://www.inaturalist.org/observations/{observation['id']}",
        "photo_id": photo["id"],
        "attribution": photo.get("attribution"),
        "licence": licence_of(photo),
        "observer": (observation.get("user") or {}).get("login"),
        "date": observation.get("observed_on"),
        "place": observation.get("place_guess"),
        "latitude": float(latitude),
        "longitude": float(longitude),
        "position_obscured": "yes" if observation.get("obscured") else "no",
    }


def _file_of(row: Row) -> PureWindowsPath:
    """Return a row's path, whichever way its slashes lean."""
    return PureWindowsPath(str(row["file"]).strip())


def _read(path: Path) -> list[Row]:
    """Return the rows with our columns first, then any that the user added."""
    if not path.exists() or not path.stat().st_size:
        return []
    ours = {name_key(column): column for column in COLUMNS}
    try:
        table = read_table(str(path))
        table.field_named("file", "OUTPUT_FOLDER")
    except UserError as error:
        raise UserError(
            f"{error} Repair {path.name}, or move it away and it will be rebuilt from the photos."
        ) from error
    names = [ours.get(name_key(name), name) for name in table.fields]
    rows = zip(*(cells.tolist() for cells in table.fields.values()), strict=True)
    return [dict.fromkeys(COLUMNS) | dict(zip(names, row, strict=True)) for row in rows]


def _replace(path: Path, rows: list[Row]) -> None:
    """Undo a spreadsheet's separators and encoding, so that new rows match the old."""
    if rows:
        partial = path.with_name(f".{path.name}")
        write_csv(partial, rows)
        partial.replace(path)
    else:
        path.unlink(missing_ok=True)
