"""Shapes drawn over the map, which belong to no layer."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import Qgis, QgsGeometry
from qgis.gui import QgsRubberBand
from qgis.PyQt.QtCore import QObject, Qt
from qgis.PyQt.QtGui import QColor

from .workspace import Workspace


class Overlay(QObject):
    """Polygons or points, edged in black so that they show on any ground."""

    def __init__(
        self, workspace: Workspace, colour: str, width: int = 2, fill: int = 0, dashed: bool = False
    ) -> None:
        super().__init__(workspace)
        self._workspace, self._fill = workspace, fill
        self.geometry = QgsGeometry()
        self.band = QgsRubberBand(workspace.canvas, Qgis.GeometryType.Polygon)
        self.band.setWidth(width)
        self.band.setSecondaryStrokeColor(QColor(0, 0, 0, 130))
        self.band.setLineStyle(Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
        self.band.setIcon(QgsRubberBand.IconType.ICON_CIRCLE)
        self.band.setIconSize(7)
        self.recolour(colour)
        workspace.canvas.destinationCrsChanged.connect(self._draw)

    def recolour(self, colour: str) -> None:
        """Change the colour of the line and the fill."""
        fill = QColor(colour)
        fill.setAlpha(self._fill)
        self.band.setStrokeColor(QColor(colour))
        self.band.setFillColor(fill)
        self.band.update()

    def show(self, geometries: Sequence[QgsGeometry] = ()) -> None:
        """Draw these in the image's CRS, in place of what was there."""
        present = [geometry for geometry in geometries if not geometry.isEmpty()]
        self.geometry = QgsGeometry.collectGeometry(present) if present else QgsGeometry()
        self._draw()

    def remove(self) -> None:
        """Take the overlay off the canvas for good."""
        self.geometry = QgsGeometry()
        self._workspace.canvas.scene().removeItem(self.band)

    def _draw(self) -> None:
        if self.geometry.isEmpty():
            self.band.reset(Qgis.GeometryType.Polygon)
        else:
            self.band.setToGeometry(self._workspace.to_canvas(self.geometry), None)
