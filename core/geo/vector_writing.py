"""Writing vector layers, with their styles."""

import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyogrio.raw
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ...errors import UserError
from ..arrays import Array
from ..styles import STYLE_NAME, STYLE_TABLE
from . import crs as crs_tools
from .field_names import shorten_field_names
from .vector import Features, defined_crs

_MAX_SHAPEFILE_TEXT_BYTES = 254
# GDAL goes through the whole of these files again for each batch that is added.
_SLOW_TO_APPEND = (".geojson", ".fgb")
# FlatGeobuf's index would refuse rows with no geometry, and reorder the rest.
_LAYER_OPTIONS = {".fgb": {"SPATIAL_INDEX": "NO"}}


def write_features(path: Path, features: Features, style: str | None = None) -> None:
    """Write a layer in the format that the file's suffix names, with a QGIS style if given."""
    _append_each(path, _convert_batches(path, [features]), style)


def write_batches(path: Path, batches: Iterable[Features], style: str | None) -> None:
    """Write one layer from parts that have the same fields, and no multiple geometries."""
    batches = _convert_batches(path, batches)
    if path.suffix.lower() not in _SLOW_TO_APPEND:
        _append_each(path, batches, style)
        return
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        staged = Path(folder, f"{path.stem}.gpkg")
        count, last = _append_each(staged, batches, None)
        with _writing(path), pyogrio.raw.open_arrow(staged) as (meta, rows):
            pyogrio.raw.write_arrow(
                rows,
                path,
                layer=path.stem,
                geometry_name=meta["geometry_name"],
                geometry_type=meta["geometry_type"],
                crs=defined_crs(meta["crs"]),
                layer_options=_LAYER_OPTIONS.get(path.suffix.lower()),
            )
    _check_end(path, count, last)
    _style_beside(path, style)


def _convert_batches(path: Path, batches: Iterable[Features]) -> Iterable[Features]:
    """Adapt each batch to what the format of `path` can store."""
    match path.suffix.lower():
        case ".geojson":
            return map(partial(_convert_for_geojson, file_name=path.name), batches)
        case ".shp":
            return map(partial(_convert_for_shapefile, path=path), batches)
        case _:
            return batches


def _append_each(path: Path, batches: Iterable[Features], style: str | None) -> tuple[int, Array]:
    """Return the number of rows, and the last geometry in an array."""
    count, last = 0, np.empty(0, object)
    for number, features in enumerate(batches):
        _write(path, features, None if number else style, append=number > 0)
        count, last = count + len(features), np.append(last, features.geometries[-1:])[-1:]
        del features  # Before the next are made.
    _check_end(path, count, last)
    return count, last


def _check_end(path: Path, count: int, last: Array) -> None:
    if count and not _ends_whole(path, count, bool(shapely.get_num_coordinates(last)[0])):
        raise UserError(f"{path.name} could not be fully written. The disk may be full.")


def _ends_whole(path: Path, count: int, has_geometry: bool) -> bool:
    """Read the last row back. Some of GDAL's formats raise nothing if they fail to close."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            _, fids, wkb, _ = pyogrio.raw.read(path, 0, skip_features=count - 1, return_fids=True)
    except DataSourceError, DataLayerError:
        return False
    return len(fids) == 1 and (wkb is None or wkb[0] is not None or not has_geometry)


def _write(path: Path, features: Features, style: str | None, append: bool) -> None:
    suffix = path.suffix.lower()
    is_geopackage = suffix == ".gpkg"
    geometry_type = _geometry_type(features.geometries)
    taken = {name.lower() for name in features.fields}
    own_columns = {
        option: f"habitrace_{usual}" if usual in taken else usual
        for option, usual in (("FID", "fid"), ("GEOMETRY_NAME", "geom"))
    }
    with _writing(path):
        pyogrio.raw.write(
            path,
            shapely.to_wkb(features.geometries) if geometry_type else None,
            list(features.fields.values()),
            list(features.fields),
            layer=path.stem,
            geometry_type=geometry_type,
            promote_to_multi=str(geometry_type).startswith("Multi"),
            crs=features.crs,
            append=append,
            layer_options=own_columns if is_geopackage else _LAYER_OPTIONS.get(suffix),
            # The newest version makes the GDAL of older QGIS releases warn.
            dataset_options={"VERSION": "1.3"} if is_geopackage else None,
        )
        if style and is_geopackage:
            _embed_style(path, own_columns["GEOMETRY_NAME"], style)
        else:
            _style_beside(path, style)


def _style_beside(path: Path, style: str | None) -> None:
    if style:
        path.with_suffix(".qml").write_text(style, encoding="utf-8")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        try:
            yield
        except (DataSourceError, DataLayerError) as error:
            raise UserError(f"Cannot write {path.name}: {error}") from error


def _convert_for_geojson(features: Features, file_name: str) -> Features:
    """Reproject to WGS 84 unless the CRS has an EPSG code, which is all that GeoJSON can name."""
    if features.crs is None:
        return features
    parsed = crs_tools.parse(features.crs)
    if (code := parsed.to_epsg()) and crs_tools.same(features.crs, f"EPSG:{code}"):
        return replace(features, crs=f"EPSG:{code}")
    if parsed.geodetic_crs is None:
        raise UserError(f"{file_name} cannot store the local CRS {parsed.name}. Write a .gpkg.")
    geometries = features.geometries_in(crs_tools.WGS84)
    return replace(features, crs=crs_tools.WGS84, geometries=geometries)


def _convert_for_shapefile(features: Features, path: Path) -> Features:
    """Shorten the field names, and refuse text that would be truncated."""
    for name, values in features.fields.items():
        texts = map(str, values) if values.dtype.kind in "OUT" else ()
        if any(len(text.encode()) > _MAX_SHAPEFILE_TEXT_BYTES for text in texts):
            raise UserError(
                f"The field {name} has text of over {_MAX_SHAPEFILE_TEXT_BYTES} bytes, which "
                f"{path.name} cannot store. Write a .gpkg."
            )
    names = shorten_field_names(path, list(features.fields))
    return replace(features, fields=dict(zip(names, features.fields.values(), strict=True)))


def _geometry_type(geometries: Array) -> str | None:
    """Name the type that holds them all. Rows with no geometry at all make a plain table."""
    if len(geometries) and shapely.is_missing(geometries).all():
        return None
    dimension = shapely.get_dimensions(geometries).max() if len(geometries) else 2
    has_parts = (shapely.get_num_geometries(geometries) > 1).any()
    return ("Multi" if has_parts else "") + ("Point", "LineString", "Polygon")[dimension]


def _embed_style(path: Path, geometry_column: str, style: str) -> None:
    """Add QGIS's table of styles. Beside the file, map.gpkg would share map.tif's map.qml."""
    blank = ("f_table_catalog", "f_table_schema", "styleSLD", "description", "owner", "ui")
    texts = {"f_table_name": path.stem, "f_geometry_column": geometry_column, "styleQML": style}
    texts |= {"styleName": STYLE_NAME} | dict.fromkeys(blank, "")
    row = {name: np.array([text], object) for name, text in texts.items()}
    row |= {"useAsDefault": np.array([True]), "update_time": np.array(["now"], "datetime64[ms]")}
    pyogrio.raw.write(
        path, None, list(row.values()), list(row), layer=STYLE_TABLE, layer_options={"FID": "id"}
    )
