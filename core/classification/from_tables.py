"""Examples listed in a table: photos by file name, or tiles by their polygons."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import Legend, name_key
from ..geo.shapes import Shapes
from ..geo.vector import Features, split_source
from ..labels.layers import as_label, usual_class_field
from ..photos.listed import listed_photos
from ..survey.scores import choose_classes, score_columns
from ..tables.headers import is_code_column
from ..tables.reading import read_table_with_codes
from ..tiles.fields import SPLIT, TILE_FIELDS, TRAIN
from .examples import Examples, named_targets, split_named, task_of
from .pictures import Colours, PhotoFile, Source, Tile, fingerprint

# Neighbouring tiles are nearly copies, so blocks of this many a side are split whole.
_BLOCK_TILES = 4


@dataclass(frozen=True)
class TableSettings:
    """The user's word on a table's columns; None means: work it out."""

    images: str | None
    class_field: str | None
    classes: str | None
    group_field: str | None
    stratify_field: str | None


def table_examples(
    sources: Sequence[str], settings: TableSettings, colours: Colours | None, progress: Progress
) -> Examples:
    """Read one table, or several whose names say train, val or test."""
    code_fields = (settings.class_field, settings.group_field, settings.stratify_field)
    tables = [
        read_table_with_codes(s, partial(is_code_column, chosen=code_fields)) for s in sources
    ]
    table = _joined(tables)
    splits = np.concatenate([_splits(own, by_name=len(tables) > 1) for own in tables])
    legend, targets = _targets(table, settings, progress)
    pictures: Sequence[Source | None]
    if colours is None:
        folder = Path(settings.images or split_source(sources[0])[0].parent)
        photos = listed_photos(table, folder, "IMAGES, or ORTHO if its rows are tiles", progress)
        pictures = [PhotoFile(photo) if photo else None for photo in photos]
        # A photo listed twice must not be both trained and tested on.
        groups = np.unique(list(map(str, photos)), return_inverse=True)[1]
    else:
        pictures, groups = _tiles(table, colours, progress)
    labelled = ~np.isnan(targets).all(axis=1)
    if not labelled.all():
        progress.warn(f"{table.name}: skipped {(~labelled).sum()} rows with no label.")
    kept = labelled & np.array([picture is not None for picture in pictures])
    return Examples(
        [picture for picture, keep in zip(pictures, kept, strict=True) if picture and keep],
        legend,
        targets[kept],
        task_of(targets[kept]),
        splits[kept],
        _numbered(table, settings.group_field, "GROUP_FIELD", groups)[kept],
        _numbered(table, settings.stratify_field, "STRATIFY_FIELD", 0 * groups)[kept],
    )


def _joined(tables: Sequence[Features]) -> Features:
    first = tables[0]
    columns = [{name_key(name): cells for name, cells in t.fields.items()} for t in tables]
    for table, own in zip(tables, columns, strict=True):
        if odd := own.keys() ^ columns[0].keys():
            names = (name for name in (*first.fields, *table.fields) if name_key(name) in odd)
            raise UserError(
                f"The columns of {first.name} and {table.name} do not match. "
                f"Only one of them has: {', '.join(names)}."
            )
    fields = {n: np.concatenate([own[name_key(n)] for own in columns]) for n in first.fields}
    geometries = np.concatenate([table.geometries for table in tables])
    return Features(", ".join(table.name for table in tables), first.crs, geometries, fields)


def _splits(table: Features, by_name: bool) -> Array:
    column = next((name for name in table.fields if name_key(name) == SPLIT), None)
    if column is None:
        words = re.split(r"[\W_\d]+", table.name) if by_name else []
        return np.full(len(table), next(filter(None, map(split_named, words)), TRAIN), object)
    splits = [split_named(as_label(cell) or TRAIN) for cell in table.fields[column]]
    if None in splits:
        row = splits.index(None)
        raise UserError(
            f"{table.name}, data row {row + 1}: {column} must be train, val or test, "
            f"not '{table.fields[column][row]}'."
        )
    return np.array(splits, object)


def _targets(table: Features, settings: TableSettings, progress: Progress) -> tuple[Legend, Array]:
    if settings.class_field:
        field: str | None = table.field_named(settings.class_field, "CLASS_FIELD")
    else:
        field = None if settings.classes else usual_class_field(table)
    if field is None:
        others = [*TILE_FIELDS, *filter(None, (settings.group_field, settings.stratify_field))]
        scores = score_columns(table, settings.classes, others, progress)
        choice = choose_classes(Legend.of(dict(enumerate(scores, 1))), settings.classes)
        return choice.legend, choice.merge(scores)
    progress.info(f"{table.name}: the classes come from {field}.")
    cells = (re.split("[;|]", as_label(cell)) for cell in table.fields[field])
    labels = [[name.strip() for name in names if name.strip()] for names in cells]
    legend, targets = named_targets(labels)
    if len(legend) < 2:
        raise UserError(f"{field} in {table.name} must name two classes at least.")
    targets[~targets.any(axis=1)] = np.nan
    return legend, targets


def _tiles(
    table: Features, colours: Colours, progress: Progress
) -> tuple[list[Tile | None], Array]:
    """Return the box of the image under each polygon, and the block that it lies in."""
    grid, imagery = colours.grid, colours.imagery
    in_pixels = shapely.transform(Shapes(table, grid).geometries, lambda p: grid.to_pixels(p, None))
    boxes = np.nan_to_num(shapely.bounds(in_pixels))
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    on_image = (shapely.area(in_pixels) > 0) & ((centres > 0) & (centres < grid.shape[::-1])).all(1)
    if not on_image.any():
        raise UserError(f"{table.name} has no polygon on {imagery.name}. Check that they match.")
    if not on_image.all():
        progress.warn(f"{table.name}: skipped {(~on_image).sum()} tiles off {imagery.name}.")
    files = [fingerprint(Path(file)) for file in imagery.dataset.files if Path(file).is_file()]
    identity = f"{imagery.name} {files} {imagery.bands} {imagery.band_ranges}"
    block_px = _BLOCK_TILES * np.median(boxes[on_image, 2:] - boxes[on_image, :2])
    blocks = np.unique(centres // block_px @ [1, 1j], return_inverse=True)[1]
    tiles = zip(boxes, on_image, strict=True)
    return [Tile(colours, identity, box) if on else None for box, on in tiles], blocks


def _numbered(table: Features, field: str | None, parameter: str, otherwise: Array) -> Array:
    if field is None:
        return otherwise
    cells = table.fields[table.field_named(field, parameter)]
    return np.unique([name_key(as_label(cell)) for cell in cells], return_inverse=True)[1]
