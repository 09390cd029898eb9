"""Read a vector layer or a table of LABELS, which may mix polygons, lines and points."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import Legend, lookup_table, name_key
from ..geo.grid import Grid
from ..geo.vector import Features, read_features, read_polygons
from ..survey.frames import PositionSettings, assign_geometries, read_point_table
from .layers import feature_classes
from .points import MAX_POINTS
from .sites import read_weights
from .sources import PointLabels

_LISTED_ROW_COUNT = 5
_BUFFER_PX = 6  # Always holds the centres of several of the student's output cells.


class VectorLabels(NamedTuple):
    """A source's polygons, and all its rows if any is a point or a line. Either may be None."""

    polygons: Features | None
    observations: Features | None


def read_vector_labels(
    source: str, positions: PositionSettings, raster_crs: str | None
) -> VectorLabels:
    """Read a layer, or a table whose position columns are described by `positions`."""
    table = read_point_table(source)
    if shapely.is_missing(table.geometries).all():
        has_wkt = "wkt" in map(name_key, table.fields)
        table = (
            read_features(source) if has_wkt else assign_geometries(table, positions, raster_crs)
        )
    dimensions = shapely.get_dimensions(table.geometries)
    has_observations = np.isin(dimensions, (0, 1)).any()
    has_polygons = (dimensions == 2).any() or not has_observations
    return VectorLabels(
        read_polygons(source, "LABELS") if has_polygons else None,
        replace(table, crs=table.crs or positions.survey_crs) if has_observations else None,
    )


def create_point_labels(
    table: Features,
    legend: Legend,
    class_field: str | None,
    weight_field: str | None,
    position_error_m: float,
    progress: Progress,
) -> tuple[PointLabels, Legend]:
    """Return the points and lines of `table`, and `legend` with their classes added."""
    if len(table) > MAX_POINTS:
        raise UserError(f"{table.name} has {len(table):,} rows; the limit is {MAX_POINTS:,}.")
    table_legend, class_ids = feature_classes(table, class_field)
    legend, id_mapping = legend.joined(table_legend, by_name=table_legend.is_named)
    weights, rows = read_weights(table, weight_field), np.arange(1, len(table) + 1)
    has_position = shapely.get_num_coordinates(table.geometries) > 0
    has_class = class_ids > 0
    for column, is_missing in (("class", ~has_class), ("position", has_class & ~has_position)):
        if is_missing.any():
            progress.warn(
                f"{table.name}, {format_rows(rows[is_missing])}: left out for having no {column}."
            )
    is_used = has_class & has_position & (weights != 0)
    is_used &= shapely.get_dimensions(table.geometries) < 2
    class_ids = lookup_table(id_mapping)[class_ids[is_used]]
    labels = PointLabels(
        table.take(is_used), class_ids, weights[is_used], rows[is_used], position_error_m
    )
    return labels, legend


def buffer_observations(table: Features, grid: Grid, resolution_m: float | None) -> Features:
    """Return the points and lines of `table` as small polygons, which a student can learn from."""
    pixel_size = math.sqrt(abs(grid.at_resolution(resolution_m).transform.determinant))
    table = table.take(np.isin(shapely.get_dimensions(table.geometries), (0, 1)))
    polygons = shapely.buffer(table.geometries_in(grid.crs), _BUFFER_PX * pixel_size, quad_segs=3)
    return replace(table, crs=grid.crs, geometries=polygons)


def format_rows(rows: Array) -> str:
    """Name the first few of some data rows, for a message."""
    rows = np.unique(rows)
    listed = ", ".join(map(str, rows[:_LISTED_ROW_COUNT]))
    rest = f" and {len(rows) - _LISTED_ROW_COUNT:,} more" * (len(rows) > _LISTED_ROW_COUNT)
    return f"data row{'s' * (len(rows) > 1)} {listed}{rest}"
