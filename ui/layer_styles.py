"""How a notebook's layers look, and how QGIS's forms edit them."""

from __future__ import annotations

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsEditorWidgetSetup,
    QgsFillSymbol,
    QgsRendererCategory,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ..notebook import Verdict
from ..translation import tr

_VERDICT_COLOURS = {
    Verdict.CONFIRMED: "#18a558",
    Verdict.REJECTED: "#e0312b",
    Verdict.CHANGED: "#2d7ff0",
    Verdict.REDRAWN: "#9b59d0",
    Verdict.FIELD_VISIT: "#ff9f1a",
}


def style_annotations(layer: QgsVectorLayer, colours: dict[str, str]) -> None:
    """Colour outlines by class. One with no known class stays visible, in white."""
    _categorise(layer, "class_name", {**colours, "": "#ffffff"}, fill_alpha=110)


def style_decisions(layer: QgsVectorLayer) -> None:
    """Outline patches by verdict."""
    colours = {verdict.value: colour for verdict, colour in _VERDICT_COLOURS.items()}
    _categorise(layer, "verdict", colours, fill_alpha=25)


def _categorise(
    layer: QgsVectorLayer, field: str, colours: dict[str, str], fill_alpha: int
) -> None:
    categories = []
    for value, colour in colours.items():
        symbol = QgsFillSymbol.createSimple({"outline_color": colour, "outline_width": "0.45"})
        fill = QColor(colour)
        fill.setAlpha(fill_alpha)
        symbol.setColor(fill)
        categories.append(QgsRendererCategory(value, symbol, value or tr("Other")))
    layer.setRenderer(QgsCategorizedSymbolRenderer(field, categories))
    choices = {"map": [{value: value} for value in colours if value]}
    layer.setEditorWidgetSetup(
        layer.fields().indexOf(field), QgsEditorWidgetSetup("ValueMap", choices)
    )
    layer.triggerRepaint()
