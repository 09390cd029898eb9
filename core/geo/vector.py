"""Vector layers in memory, and reading them."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyogrio.raw
import pyogrio.util
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ...errors import UnreadableError, UserError
from ..arrays import Array
from ..classes import name_key
from . import crs as crs_tools
from .field_names import restore_field_names

_parse_pyogrio_uri = pyogrio.util._parse_uri


def _parse_uri(path: str) -> tuple[str, str, str]:
    """Return pyogrio's (path, archive, scheme), leaving a path in a local directory intact."""
    return (path, "", "") if Path(path).parent.is_dir() else _parse_pyogrio_uri(path)


# pyogrio parses every path as a URI and has no option not to. It drops what precedes a "!".
pyogrio.util._parse_uri = _parse_uri


@dataclass(frozen=True)
class Features:
    """A layer in memory: a shapely geometry or None per row, and a column per field."""

    name: str
    crs: str | None
    geometries: Array
    fields: dict[str, Array]

    def __len__(self) -> int:
        return len(self.geometries)

    def take(self, rows: Array) -> Features:
        """Keep some rows."""
        fields = {name: values[rows] for name, values in self.fields.items()}
        return replace(self, geometries=self.geometries[rows], fields=fields)

    def field_named(self, wanted: str, parameter: str) -> str:
        """Return the layer's own spelling of a field that the user named."""
        for name in self.fields:
            if name_key(name) == name_key(wanted):
                return name
        raise UserError(
            f"{parameter}: {self.name} has no column '{wanted}'. "
            f"It has: {', '.join(self.fields) or 'none'}."
        )

    def geometries_in(self, crs: str | None) -> Array:
        """Return the geometries in another CRS."""
        if crs is None and self.crs is not None and crs_tools.parse(self.crs).is_geographic:
            raise UserError(f"{self.name} is in degrees, but the raster has no CRS. Assign it one.")
        if crs_tools.same(self.crs, crs):
            return self.geometries
        return np.asarray(
            shapely.transform(self.geometries, lambda xy: crs_tools.transform(self.crs, crs, xy))
        )


def split_source(source: str) -> tuple[Path, str | None]:
    """Split QGIS's `path|layername=name` into its two parts."""
    path, _, layer = source.partition("|layername=")
    return Path(path), layer or None


def read_features(source: str) -> Features:
    """Read a layer that GDAL can open."""
    path, layer = split_source(source)
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    try:
        if layer is None:
            layer = _only_layer(path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # GDAL's remarks on a file's dialect.
            meta, _, wkb, columns = pyogrio.raw.read(
                path, layer=layer, force_2d=True, datetime_as_string=True
            )
    except (DataSourceError, DataLayerError) as error:
        problem = f"Cannot read {path.name} as a vector layer: {error}"
        raise UnreadableError(problem, source) from error
    if wkb is None:
        wkb = np.full(len(columns[0]) if len(columns) else 0, None)
    crs = defined_crs(meta["crs"])
    geometries = shapely.from_wkb(wkb, on_invalid="fix")
    names = restore_field_names(path, meta["fields"])
    return Features(path.name, crs, geometries, dict(zip(names, columns, strict=True)))


def read_polygons(source: str, parameter: str) -> Features:
    """Read a layer that must hold polygons, leaving out features with no geometry."""
    features = read_features(source)
    # The halves of a bow-tie would cancel out, and GEOS refuses to combine invalid shapes.
    shapes = features.geometries.copy()
    invalid = ~shapely.is_valid(shapes) & ~shapely.is_missing(shapes)
    shapes[invalid] = shapely.make_valid(shapes[invalid], method="structure", keep_collapsed=False)
    features = replace(features, geometries=shapes).take(shapely.area(shapes) > 0)
    if not len(features):
        raise UserError(f"{parameter}: {features.name} holds no polygons.")
    return features


def defined_crs(crs: str | None) -> str | None:
    """Drop what a GeoPackage holds in place of no CRS."""
    return None if crs and crs_tools.parse(crs).name.startswith("Undefined") else crs


def layer_names(path: Path) -> list[str]:
    """Return the layers and tables of a file, or none if it cannot be read."""
    try:
        return [name for name, _ in pyogrio.list_layers(path)]
    except DataSourceError:
        return []


def _only_layer(path: Path) -> str | None:
    layers = pyogrio.list_layers(path)
    spatial = [name for name, geometry_type in layers if geometry_type]
    if len(spatial) > 1:
        raise UserError(
            f"{path.name} holds several layers ({', '.join(spatial)}). "
            f"Name one, as in {path.name}|layername={spatial[0]}"
        )
    return spatial[0] if spatial else None
