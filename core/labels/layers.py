"""Label rasters and polygons, as layers of evidence."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ...errors import UserError
from ..arrays import Array
from ..classes import MAX_SOURCE_CLASSES, Legend, lookup_table, name_key, unnamed
from ..geo.grid import Grid, Window
from ..geo.shapes import Shapes
from ..geo.vector import Features
from ..raster.classmap import ClassRaster
from .evidence import Marks

_CLASS_FIELDS = ("class_name", "class", "habitat", "label", "class_id")
_WHOLE_NUMBER = re.compile(r"(?:class)?(-?\d+)(?:\.0+)?")
# Fill values, such as -9999, -32768 and -3.4e+38, in any class field.
_FILL_VALUE = re.compile(r"-(?:9{2,}|\d{4,})(?:\.0+)?|-[\d.]+e\+\d+")
# These are blanks among numbers, but could be abbreviations among names.
_MISSING_WORDS = {"na", "n/a", "#n/a", "nan", "null", "none", "nodata", "-", "?"}


@dataclass(frozen=True)
class RasterLayer:
    """A class raster, and where its own ids go in the shared legend."""

    raster: ClassRaster
    moved: dict[int, int]
    weight: float = 1

    def marks(self, grid: Grid) -> Marks:
        """Return the marks at a grid's pixel centres."""
        ids = lookup_table(self.moved)[self.raster.sample(grid)]
        if self.raster.has_evidence:
            return Marks(ids, self.raster.sample_band("weight_percent", grid) / np.float32(100))
        return Marks(ids, np.full(grid.shape, self.weight, np.float32))

    def tiles(self, grid: Grid, side_px: int) -> list[Window]:
        """Return the tiles of a grid that the raster touches."""
        return grid.window_of(self.raster.grid).tiles(side_px)


@dataclass(frozen=True)
class RejectionLayer(RasterLayer):
    """The classes that one band of a raster from `mergelabels` rules out."""

    band_name: str = "not_class"

    def marks(self, grid: Grid) -> Marks:
        """Return the marks at a grid's pixel centres."""
        ids = lookup_table(self.moved)[self.raster.sample_band(self.band_name, grid)]
        return Marks(ids, np.full(grid.shape, -1, np.float32))


@dataclass(frozen=True)
class PolygonLayer:
    """Polygons, each with an id and a weight. Later ones lie over earlier ones."""

    shapes: Shapes
    ids: Array
    weights: Array

    def marks(self, grid: Grid) -> Marks:
        """Return the marks at a grid's pixel centres."""
        drawn = self.shapes.draw(grid)
        return Marks(np.append(0, self.ids)[drawn], np.append(0, self.weights)[drawn])

    def tiles(self, grid: Grid, side_px: int) -> list[Window]:
        """Return the tiles of a grid that some polygon touches."""
        return self.shapes.tiles(grid, side_px)


def create_polygon_layers(
    features: Features, ids: Array, weights: Array, grid: Grid
) -> list[PolygonLayer]:
    """Return a layer of labels, then one for each rejected class, so no rejection hides another.

    Among the polygons of one class, a later one overrules an earlier one.
    """
    layers = []
    for class_id in (None, *np.unique(ids[(weights < 0) & (ids > 0)])):
        rows = (weights >= 0) & (ids > 0) if class_id is None else ids == class_id
        layer_weights = weights[rows] if class_id is None else np.minimum(weights[rows], 0)
        layers.append(PolygonLayer(Shapes(features.take(rows), grid), ids[rows], layer_weights))
    return layers


def feature_classes(features: Features, class_field: str | None) -> tuple[Legend, Array]:
    """Return a layer's classes and each feature's id, which is 0 for a blank or a fill value.

    Whole numbers, 0 included, are class numbers, as are names like `Class 7`. Other names get
    ids in sorted order, unless the layer numbers them in `class_id`.
    """
    field = _class_field(features, class_field)
    labels = [as_label(value) for value in features.fields[field]]
    keys = list(map(name_key, labels))
    spellings = {
        key: label
        for key, label in zip(reversed(keys), reversed(labels), strict=True)
        if key and not _FILL_VALUE.fullmatch(key)
    }
    codes = {key: int(match[1]) for key in spellings if (match := _WHOLE_NUMBER.fullmatch(key))}
    if not spellings:
        raise UserError(f"The field {field} of {features.name} is empty.")
    # Released models gave `Class 0` and its fellows ids in sorted order, like other names.
    if codes and "class0" not in codes and spellings.keys() - codes.keys() <= _MISSING_WORDS:
        spellings = {key: unnamed(code) for key, code in codes.items()}
    else:
        codes = _read_stored_codes(features, keys, spellings) or _assign_codes(spellings)
    if len(codes) > MAX_SOURCE_CLASSES:
        raise UserError(
            f"{field} in {features.name} has {len(codes):,} different values, but a class field "
            f"has at most {MAX_SOURCE_CLASSES:,}. Check CLASS_FIELD."
        )
    legend, ids = Legend.from_codes({codes[key]: name for key, name in spellings.items()})
    return legend, np.array([ids[codes[key]] if key in codes else 0 for key in keys])


def usual_class_field(features: Features) -> str | None:
    """Return the field whose name says that it holds the class."""
    by_key = {name_key(name): name for name in features.fields}
    return next((by_key[key] for key in map(name_key, _CLASS_FIELDS) if key in by_key), None)


def _class_field(features: Features, chosen: str | None) -> str:
    if chosen:
        return features.field_named(chosen, "CLASS_FIELD")
    if field := usual_class_field(features):
        return field
    raise UserError(
        f"Name the field of {features.name} that holds the class, as CLASS_FIELD. "
        f"It has: {', '.join(features.fields) or 'none'}."
    )


def as_label(value: object) -> str:
    """Return a cell as text, which is empty for a blank."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:.15g}"
    return "" if value is None else str(value).strip()


def _read_stored_codes(
    features: Features, keys: list[str], class_keys: Collection[str]
) -> dict[str, int] | None:
    stored = features.fields.get("class_id")
    if stored is None:
        return None
    pairs = {(key, as_label(n)) for key, n in zip(keys, stored, strict=True) if key in class_keys}
    codes = {key: int(text) for key, text in pairs if text.isdecimal()}
    # After a user has relabelled patches, names and ids no longer go together.
    return codes if len(pairs) == len(codes) == len(set(codes.values())) else None


def _assign_codes(keys: Collection[str]) -> dict[str, int]:
    """Number names in sorted order. Whole numbers among them keep their values."""
    codes = {key: int(key) for key in keys if re.fullmatch(r"0|[1-9]\d*", key)}
    first_code = max(codes.values(), default=0) + 1
    return codes | {key: n for n, key in enumerate(sorted(set(keys) - set(codes)), first_code)}
