"""Files that belong to a dataset beside them, and are replaced or removed with it."""

from pathlib import Path

# Left beside a replaced file, these would be read as part of the new one.
_ENDINGS = (".aux.xml", ".ovr", ".msk", ".vat.dbf", ".vat.cpg", ".fields.json", "-wal", "-shm")
_SHAPEFILE_SUFFIXES = (".dbf", ".shx", ".prj", ".cpg", ".qix", ".qpj", ".sbn", ".sbx")
_RASTER_SUFFIXES = (".tif", ".tiff", ".vrt", ".img", ".jp2", ".asc", ".png", ".jpg", ".ecw")
# A GeoPackage is not listed, since it stores its style inside.
_VECTOR_SUFFIXES = (".shp", ".geojson", ".fgb")


def list_sidecars(dataset: Path) -> list[Path]:
    """Return the paths that a dataset's sidecars would have, apart from its style."""
    paths = [dataset.with_name(dataset.name + ending) for ending in _ENDINGS]
    if dataset.suffix.lower() == ".shp":
        paths += map(dataset.with_suffix, _SHAPEFILE_SUFFIXES)
    return paths


def list_styled_datasets(style: Path) -> list[Path]:
    """Return the existing datasets for which QGIS loads `style`, which are those of its stem."""
    return _list_siblings(style, _RASTER_SUFFIXES + _VECTOR_SUFFIXES)


def list_style_owners(style: Path) -> list[Path]:
    """Return those of `list_styled_datasets` whose layer type matches an existing `style`."""
    is_raster_style = b"<rasterrenderer" in style.read_bytes()
    return _list_siblings(style, _RASTER_SUFFIXES if is_raster_style else _VECTOR_SUFFIXES)


def _list_siblings(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    candidates = (path.with_suffix(s) for suffix in suffixes for s in (suffix, suffix.upper()))
    return [candidate for candidate in candidates if candidate.is_file()]
