"""Finding the photos that a table lists."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePath

from ...errors import UserError
from ...progress import Progress
from ..classes import name_key
from ..geo.vector import Features
from ..labels.layers import as_label
from .files import PHOTO_SUFFIXES, find_files

PHOTO_PATH, FILE_NAME = "photo_path", "FileName"
# In order of preference: a path tells apart two photos of one name.
_USUAL_COLUMNS = [PHOTO_PATH, "relative_file_path", "file_path", "path", FILE_NAME, "file"]
_USUAL_COLUMNS += ["image", "image_name", "photo", "photo_name"]
_NAMED_IN_WARNING = 5


def listed_photos(
    table: Features, folder: Path, parameter: str, progress: Progress
) -> list[Path | None]:
    """Return each row's photo, by its path or by its name anywhere under `folder`."""
    columns, finder = _file_columns(table), _Finder(folder)
    if not columns:
        raise UserError(
            f"{table.name} has no column of file names, such as {FILE_NAME}. "
            f"If its rows are tiles, give ORTHO. It has: {', '.join(table.fields)}."
        )
    cells = [table.fields[column] for column in columns]
    rows = [[text for cell in row if (text := as_label(cell))] for row in zip(*cells, strict=True)]
    photos = [next(filter(None, map(finder.find, row)), None) for row in rows]
    photos = _without_namesakes(photos, [_as_path(row[0] if row else "") for row in rows])
    missing = [
        row[-1] if row else f"data row {number}"
        for number, (row, photo) in enumerate(zip(rows, photos, strict=True), 1)
        if photo is None
    ]
    some = ", ".join(missing[:_NAMED_IN_WARNING])
    if len(missing) == len(photos):
        raise UserError(
            f"None of the photos in {table.name}, such as {some}, is in {folder}. "
            f"Give their folder as {parameter}."
        )
    if missing:
        progress.warn(f"{table.name}: {len(missing)} photos were not found, such as {some}.")
    return photos


def _without_namesakes(photos: list[Path | None], written: list[PurePath]) -> list[Path | None]:
    """Where one dive's GOPR0001.JPG is lost, do not let another dive's stand in for it."""
    folders = defaultdict(set)
    for photo, path in zip(photos, written, strict=True):
        folders[photo].add(path.parent)
    return [
        photo
        if photo and (len(folders[photo]) == 1 or path.parent.name in ("", photo.parent.name))
        else None
        for photo, path in zip(photos, written, strict=True)
    ]


def _as_path(text: str) -> PurePath:
    return PurePath(text.replace("\\", "/"))


def _file_columns(table: Features) -> list[str]:
    by_key = {name_key(name): name for name, cells in table.fields.items() if cells.dtype == object}
    usual = [by_key[key] for key in map(name_key, _USUAL_COLUMNS) if key in by_key]
    return usual or [
        name
        for name in by_key.values()
        if as_label(table.fields[name][0]).lower().endswith(PHOTO_SUFFIXES)
    ]


class _Finder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in find_files(self._folder, PHOTO_SUFFIXES):
            index[path.name.casefold()].append(path)
            index[path.stem.casefold()].append(path)
        return index

    def find(self, text: str) -> Path | None:
        """Return the one file whose path ends most like `text`, whichever system wrote that."""
        written = _as_path(text)
        if (direct := self._folder / written).is_file():
            return direct
        matches = self._by_name.get(written.name.casefold(), [])
        for depth, name in enumerate(reversed(written.parts[:-1]), 2):
            if len(matches) > 1:
                alike = [p for p in matches if p.parts[-depth:][0].casefold() == name.casefold()]
                matches = alike or matches
        if len(matches) > 1:
            raise UserError(
                f"'{text}' could be {matches[0]} or {matches[1]}. "
                "Add the subfolder to the names in the table, or choose a narrower folder."
            )
        return matches[0] if matches else None
