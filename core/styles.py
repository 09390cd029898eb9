"""QGIS styles, stored with each output so that batch results open styled too."""

from xml.etree.ElementTree import Element, SubElement, tostring  # nosec B405  # Only writes.

from .classes import Legend

# QGIS's table of styles in a GeoPackage, and the name of our row in it.
STYLE_TABLE, STYLE_NAME = "layer_styles", "HabiTrace"
_TIERS = {"high": "#2c7bb6", "moderate": "#fdc652", "low": "#d7191c"}
_RAMP = {"0": "#440154", "0.25": "#3b528b", "0.5": "#21918c", "0.75": "#5ec962", "1": "#fde725"}


def class_raster(legend: Legend) -> str:
    """Return a style whose legend lists just these classes, by name."""
    root, renderer = _raster_style(type="paletted")
    palette = SubElement(renderer, "colorPalette")
    for habitat in legend:
        entry = {"value": str(habitat.id), "label": habitat.name, "color": habitat.colour}
        SubElement(palette, "paletteEntry", entry, alpha="255")
    return tostring(root, encoding="unicode")


def probability_raster() -> str:
    """Return a style that shows the first band on a ramp from 0 to 1."""
    root, renderer = _raster_style(
        type="singlebandpseudocolor", classificationMin="0", classificationMax="1"
    )
    ramp = SubElement(
        SubElement(renderer, "rastershader"),
        "colorrampshader",
        colorRampType="INTERPOLATED",
        minimumValue="0",
        maximumValue="1",
        labelPrecision="1",
    )
    for value, colour in _RAMP.items():
        SubElement(ramp, "item", value=value, label=value, color=colour, alpha="255")
    return tostring(root, encoding="unicode")


def patches(legend: Legend, alpha: str = "1") -> str:
    """Return a style that colours polygons by their `class_id`."""
    return _categories("class_id", [(str(c.id), c.name, c.colour) for c in legend], alpha)


def tiers() -> str:
    """Return a style that colours a review queue by tier, and lets the imagery show."""
    return categories("tier", _TIERS, " confidence")


def categories(field: str, colours: dict[str, str], ending: str = "") -> str:
    """Return a style that colours polygons by a word, and lets the imagery show."""
    entries = [(word, word.title() + ending, colour) for word, colour in colours.items()]
    return _categories(field, entries, alpha="0.5")


def sample_points() -> str:
    """Return a style of open rings, which hide neither the ground nor give the map's class away."""
    root = Element("qgis", version="3.40", styleCategories="Symbology")
    symbols = SubElement(SubElement(root, "renderer-v2", type="singleSymbol"), "symbols")
    options = {"color": "0,0,0,0", "outline_color": "#ff2ad4", "outline_width": "0.4", "size": "4"}
    _add_layer(SubElement(symbols, "symbol", type="marker", name="0"), "SimpleMarker", options)
    return tostring(root, encoding="unicode")


def _add_layer(symbol: Element, kind: str, options: dict[str, str]) -> None:
    listed = SubElement(SubElement(symbol, "layer", {"class": kind}), "Option", type="Map")
    for name, value in options.items():
        SubElement(listed, "Option", type="QString", name=name, value=value)


def _categories(field: str, entries: list[tuple[str, str, str]], alpha: str) -> str:
    root = Element("qgis", version="3.40", styleCategories="Symbology")
    renderer = SubElement(root, "renderer-v2", type="categorizedSymbol", attr=field)
    listed, symbols = SubElement(renderer, "categories"), SubElement(renderer, "symbols")
    for index, (value, label, colour) in enumerate(entries):
        key = str(index)
        SubElement(listed, "category", value=value, symbol=key, label=label, render="true")
        symbol = SubElement(symbols, "symbol", type="fill", name=key, alpha=alpha)
        options = {"color": colour, "outline_color": "40,40,40,90", "outline_width": "0"}
        _add_layer(symbol, "SimpleFill", options)
    return tostring(root, encoding="unicode")


def _raster_style(**renderer: str) -> tuple[Element, Element]:
    root = Element("qgis", version="3.40", styleCategories="Symbology")
    return root, SubElement(
        SubElement(root, "pipe"), "rasterrenderer", renderer, band="1", opacity="1"
    )
