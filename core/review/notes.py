"""A user's annotations and review decisions, as layers of evidence."""

from typing import NamedTuple

import numpy as np
import shapely

from ... import notebook
from ...errors import UserError
from ...notebook import Verdict
from ..arrays import Array
from ..classes import Legend, lookup_table, name_key
from ..geo.grid import Grid
from ..geo.shapes import Shapes
from ..geo.vector import Features, layer_names, read_features, split_source
from ..labels.layers import PolygonLayer, create_polygon_layers, feature_classes


class Notes(NamedTuple):
    """Evidence from bottom to top, the patches that await a field visit, and all the classes."""

    layers: list[PolygonLayer]
    visits: Shapes | None
    legend: Legend


def read_notes(
    annotations: str | None,
    decisions: str | None,
    class_field: str | None,
    legend: Legend,
    grid: Grid,
) -> Notes:
    """Read both layers, adding to `legend` the classes that they bring."""
    layers, visits = [], None
    if decisions and len(rows := _read(decisions, notebook.DECISIONS, grid)):
        verdicts = _verdicts(rows)
        visits = Shapes(rows.take(verdicts == Verdict.FIELD_VISIT.value), grid)
        mapped = rows.fields[rows.field_named("class_name", "DECISIONS")]
        changed = verdicts == Verdict.CHANGED.value
        if changed.any():
            mapped = np.where(
                changed, rows.fields[rows.field_named("new_class", "DECISIONS")], mapped
            )
        named = Features(rows.name, rows.crs, rows.geometries, {"class_name": mapped})
        legend, ids = _classes(named, None, decisions, legend)
        against = np.isin(verdicts, [Verdict.REJECTED.value, Verdict.REDRAWN.value])
        is_settled = verdicts != Verdict.FIELD_VISIT.value
        weights = np.where(against, -1.0, 1.0)[is_settled]
        layers += create_polygon_layers(rows.take(is_settled), ids[is_settled], weights, grid)
    if annotations and len(rows := _read(annotations, notebook.ANNOTATIONS, grid)):
        own_field = class_field if _notebook_of(annotations) is None else None
        legend, ids = _classes(rows, own_field, annotations, legend)
        layers += create_polygon_layers(rows, ids, np.ones(len(ids)), grid)
    return Notes(layers, visits, legend)


def _notebook_of(source: str) -> str | None:
    path, _ = split_source(source)
    return (
        str(path)
        if path.suffix.lower() == ".gpkg" and notebook.ABOUT in layer_names(path)
        else None
    )


def _read(source: str, layer: str, grid: Grid) -> Features:
    """Read a polygon layer or, given a whole notebook, its layer of this name."""
    if path := _notebook_of(source):
        about = read_features(f"{path}|layername={notebook.ABOUT}")
        notebook.require_known_version(about.fields["format_version"].max(initial=0), about.name)
        source = f"{path}|layername={split_source(source)[1] or layer}"
    rows = read_features(source)
    polygons = rows.take(shapely.area(rows.geometries) > 0)
    if len(rows) and not len(polygons):
        raise UserError(f"{layer.upper()}: {rows.name} holds no polygons.")
    if len(polygons) and not Shapes(polygons, grid).touch(grid):
        raise UserError(f"The {layer} in {rows.name} do not overlap the raster. Check their CRS.")
    return polygons


def _verdicts(rows: Features) -> Array:
    known = {name_key(verdict.value): verdict.value for verdict in Verdict}
    written = rows.fields[rows.field_named("verdict", "DECISIONS")]
    if unknown := [text for text in written if name_key(str(text)) not in known]:
        raise UserError(
            f"DECISIONS: '{unknown[0]}' in {rows.name} is not a verdict. "
            f"Use one of: {', '.join(known.values())}."
        )
    return np.array([known[name_key(text)] for text in written])


def _classes(
    rows: Features, field: str | None, source: str, legend: Legend
) -> tuple[Legend, Array]:
    """Return the legend with the rows' classes added, in the notebook's colours, and their ids."""
    own, ids = feature_classes(rows, field)
    if path := _notebook_of(source):
        listed = read_features(f"{path}|layername={notebook.CLASSES}").fields
        own = own.recoloured(dict(zip(listed["name"], listed["colour"], strict=True)))
    legend, moved = legend.joined(own, by_name=own.is_named)
    return legend, lookup_table(moved)[ids]
