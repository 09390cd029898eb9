"""A survey with its photos' scores."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import Legend, name_key
from ..geo.crs import WGS84
from ..geo.vector import Features
from ..geo.vector_writing import write_features
from ..report.tables import write_csv
from ..survey import columns
from ..survey.scores import score_columns
from ..tables.numbers import try_numbers

PREDICTED = "predicted"


def with_scores(
    table: Features, legend: Legend, scores: Array, names: Array, progress: Progress
) -> Features:
    """Add a field per class and the classes' `names`, in place of an earlier classifier's."""
    added = dict(zip(legend.names, scores.astype(float).round(6).T, strict=True))
    added[PREDICTED] = names
    keys = {name_key(name) for name in added}
    replaced = [name for name in table.fields if name_key(name) in keys]
    if kept := [n for n in replaced if n != PREDICTED and not _holds_scores(table, n)]:
        raise UserError(
            f"{table.name} has a column {kept[0]} that is not scores, and the classifier has a "
            "class of that name. Rename the column."
        )
    if replaced:
        progress.warn(f"{table.name}: replaced the earlier {', '.join(replaced)}.")
    fields = {name: cells for name, cells in table.fields.items() if name not in replaced}
    return replace(table, fields=fields | added)


def without_scores(table: Features, not_classes: Sequence[str]) -> Features:
    """Drop any classifier's scores, but not its word on which frames are unusable."""
    try:
        old = set(score_columns(table, None, not_classes, Progress()))
    except UserError:
        return table  # It has none.
    old -= {columns.find(table, "unusable")}
    return replace(table, fields={n: cells for n, cells in table.fields.items() if n not in old})


def write_scored(path: Path, table: Features) -> None:
    """Write a layer or a CSV file, with positions in the form that each keeps."""
    if path.suffix.lower() != ".csv":
        write_features(path, table)
        return
    degrees = [columns.find(table, role) for role in ("longitude", "latitude")]
    has_shapes, fields = not shapely.is_missing(table.geometries).all(), dict(table.fields)
    if has_shapes and table.crs and not all(degrees):
        centres = shapely.centroid(table.geometries_in(WGS84))
        fields |= {"GPSLongitude": shapely.get_x(centres), "GPSLatitude": shapely.get_y(centres)}
    rows = zip(*(cells.tolist() for cells in fields.values()), strict=True)
    write_csv(path, [dict(zip(fields, row, strict=True)) for row in rows])


def _holds_scores(table: Features, column: str) -> bool:
    values, is_unreadable = try_numbers(table, column)
    return not np.any(is_unreadable | (values < 0) | (values > 1))
