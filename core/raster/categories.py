"""Class names and colours in GDAL's category names and raster attribute tables."""

import re
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring  # nosec B405  # Only writes.

import rasterio.shutil
from defusedxml.ElementTree import fromstring
from rasterio.io import MemoryFile

from ..classes import Legend, name_key

# GDAL's GDALRATFieldType and GDALRATFieldUsage.
_INTEGER, _STRING = "0", "2"
_NAME, _MIN, _MAX, _VALUE, _RED, _GREEN, _BLUE = "2345678"
# ArcGIS and ERDAS leave usages generic, so their fields are recognised by name.
_FIELD_NAMES = {
    _NAME: "classnames?|class|name|label|habitat|category|landcover|description",
    _VALUE: "value",
    _RED: "red|r",
    _GREEN: "green|g",
    _BLUE: "blue|b",
}


class Categories(NamedTuple):
    """Names and #rrggbb colours by pixel value."""

    names: dict[int, str]
    colours: dict[int, str]


def get_auxiliary_path(raster_path: Path) -> Path:
    """Return the path of the side file in which GDAL keeps a GeoTIFF's categories."""
    return raster_path.with_name(f"{raster_path.name}.aux.xml")


def read_categories(dataset: Any) -> Categories:
    """Return the first band's names, from its attribute table, category names or tags."""
    # rasterio has no accessor for either, but a VRT lists both, whatever the source's format.
    with MemoryFile(ext=".vrt") as memory:
        rasterio.shutil.copy(dataset, memory.name, driver="VRT")
        band = fromstring(memory.read().decode(errors="replace")).find("VRTRasterBand")
    # Seatizen's rasters keep each name in a tag called after its value.
    tags = dataset.tags() | dataset.tags(1)
    names = {int(key): name for key, name in tags.items() if key.isdecimal()}
    listed = enumerate(band.iterfind("CategoryNames/Category"))
    table = _parse_table(band.find("GDALRasterAttributeTable"))
    for source in ({value: entry.text or "" for value, entry in listed}, table.names):
        names |= {value: name.strip() for value, name in source.items() if name.strip()}
    return Categories(names, table.colours)


def write_categories(raster_path: Path, legend: Legend) -> None:
    """Write category names and an attribute table for a GeoTIFF that is already closed."""
    path = get_auxiliary_path(raster_path)
    # GDAL keeps a CRS that GeoTIFF cannot express in the same file.
    root = fromstring(path.read_bytes()) if path.exists() else Element("PAMDataset")
    for earlier_band in root.findall("PAMRasterBand[@band='1']"):
        root.remove(earlier_band)
    band = SubElement(root, "PAMRasterBand", band="1")
    names = {c.id: re.sub(r"[\x00-\x1f]", " ", c.name) for c in legend}  # Invalid in XML.
    categories = SubElement(band, "CategoryNames")
    for value in range(max(names, default=0) + 1):
        SubElement(categories, "Category").text = names.get(value)
    table = SubElement(band, "GDALRasterAttributeTable", tableType="thematic")
    fields = {"Value": _VALUE, "Class": _NAME, "Red": _RED, "Green": _GREEN, "Blue": _BLUE}
    for index, (name, usage) in enumerate(fields.items()):
        field = SubElement(table, "FieldDefn", index=str(index))
        field_type = _STRING if usage == _NAME else _INTEGER
        for tag, text in (("Name", name), ("Type", field_type), ("Usage", usage)):
            SubElement(field, tag).text = text
    for index, habitat in enumerate(legend):
        row = SubElement(table, "Row", index=str(index))
        for cell in (habitat.id, names[habitat.id], *habitat.rgb):
            SubElement(row, "F").text = str(cell)
    path.write_text(tostring(root, encoding="unicode"), encoding="utf-8")


def _parse_table(table: Element | None) -> Categories:
    categories = Categories({}, {})
    if table is None:
        return categories
    fields = table.findall("FieldDefn")
    name_index, value_index, min_index, max_index, *rgb_indices = (
        _find_field(fields, usage) for usage in (_NAME, _VALUE, _MIN, _MAX, _RED, _GREEN, _BLUE)
    )
    for row_index, row in enumerate(table.iterfind("Row")):
        cells = dict[int | None, str](enumerate(cell.text or "" for cell in row))
        if cells.get(min_index) != cells.get(max_index):
            continue  # The row describes a range of measurements, not a class.
        try:
            binned = float(table.get("Row0Min", 0)) + row_index * float(table.get("BinSize", 1))
            value = round(float(cells.get(value_index) or cells.get(min_index) or binned))
            categories.names[value] = cells.get(name_index, "")
            rgb = bytes(int(cells.get(index, "")) for index in rgb_indices)
        except ValueError, OverflowError:
            continue  # Colours are optional.
        categories.colours[value] = f"#{rgb.hex()}"
    return categories


def _find_field(fields: list[Element], usage: str) -> int | None:
    """Return the index of the field with a usage. A lone text field holds the names."""
    candidates = {
        index: field
        for index, field in enumerate(fields)
        if (field.findtext("Type") == _STRING) == (usage == _NAME)
    }
    matches = [index for index, field in candidates.items() if field.findtext("Usage") == usage]
    for pattern in _FIELD_NAMES[usage].split("|") if usage in _FIELD_NAMES else ():
        matches += [
            index
            for index, field in candidates.items()
            if re.fullmatch(pattern, name_key(field.findtext("Name", "")))
        ]
    if usage == _NAME and len(candidates) == 1:
        matches += candidates
    return next(iter(matches), None)
