"""The Sample tab: label the points that `cover` drew, without seeing the map's answer."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtWidgets import QProgressBar, QWidget

from ..errors import UserError
from ..notebook import SAMPLE_CLASS, SAMPLE_STRATUM
from ..translation import tr
from .geometry import reprojected
from .map_tools import ReviewTool
from .overlays import Overlay
from .review_inputs import is_class_map
from .store import require_written, writer_of
from .widgets import button, column, icon_button, label, layer_box, panel, row
from .workspace import Workspace

_HINT = tr("Press the number of the class at the ring's centre. Skip only what cannot be seen.")
_RING_PX = 6


class SampleTab(QWidget):
    """Each label is written to the sample's own file at once."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, guarded = workspace, workspace.guarded
        self.layer = layer_box(Qgis.LayerFilter.PointLayer, tr("Choose a sample"))
        self.tool, self.ring = ReviewTool(workspace.canvas), Overlay(workspace, "#ffe600")
        self.caption, self.progress = label(), QProgressBar()
        self._waiting: list[int] = []
        self._done: list[int] = []
        self.caption.setStyleSheet("font-weight: bold")
        self.progress.setFormat(tr("%v of %m labelled"))
        chosen = guarded(lambda: self._label(workspace.work.classes.current))
        keys, undo = self.tool.keys, guarded(self._undo)
        keys.actions |= {"K": chosen, "N": self._skip, "Ctrl+Z": undo}
        keys.add_numbers(guarded(lambda n: self._label(workspace.work.classes.numbered(n))))
        buttons = row(button(tr("Chosen class (K)"), chosen), button(tr("Skip (N)"), self._skip))
        status = row(self.progress, icon_button("/mActionUndo.svg", undo, tr("Undo (Ctrl+Z)")))
        self._card = panel(column(self.caption, buttons, label(_HINT), status))
        about = label(
            tr("Cover and counts draws a sample, and corrects its areas with your labels.")
        )
        first = row(
            self.layer, button(tr("Start labelling"), guarded(self.start)), stretched=self.layer
        )
        layout = column(about, first, self._card, margin=6)
        layout.addStretch()
        self.setLayout(layout)
        self.layer.layerChanged.connect(self.stop)
        workspace.work_changed.connect(self.stop)
        self.stop()

    def start(self) -> None:
        """Go to the first point that has no label."""
        layer = self.layer.currentLayer()
        if layer is None or not _is_sample(layer):
            raise UserError(
                tr("Choose a sample, as Cover and counts draws when given a number of points.")
            )
        points = list(layer.getFeatures())
        strata = sorted({point[SAMPLE_STRATUM] for point in points if point[SAMPLE_STRATUM]})
        self._workspace.work.classes.add(dict.fromkeys(strata))
        self._waiting, self._done = [p.id() for p in points if not p[SAMPLE_CLASS]], []
        self.progress.setRange(0, len(points))
        _hide_maps()
        self._card.show()
        self._show()

    def stop(self) -> None:
        """Leave off. The labels are in the file."""
        self._waiting, self._done = [], []
        self.ring.show()
        self._card.hide()

    def resume(self) -> None:
        """Choose the topmost sample if none is chosen, and take up the tool if one is open."""
        if self.layer.currentLayer() is None:
            layers = QgsProject.instance().layerTreeRoot().layerOrder()
            self.layer.setLayer(next(filter(_is_sample, layers), None))
        if not self._card.isHidden():
            self._workspace.canvas.setMapTool(self.tool)
            self._workspace.canvas.setFocus()

    def _label(self, name: str | None) -> None:
        if name and self._waiting:
            self._write(self._waiting[0], name)
            self._done.append(self._waiting.pop(0))
            self._show()

    def _skip(self) -> None:
        self._waiting = self._waiting[1:] + self._waiting[:1]
        self._show()

    def _undo(self) -> None:
        if self._done:
            self._write(self._done[-1], None)
            self._waiting.insert(0, self._done.pop())
            self._show()

    def _write(self, point: int, name: str | None) -> None:
        layer = self.layer.currentLayer()
        provider = writer_of(layer)
        change = {point: {provider.fields().indexOf(SAMPLE_CLASS): name}}
        require_written(layer, provider.changeAttributeValues(change))

    def _show(self) -> None:
        self.progress.setValue(self.progress.maximum() - len(self._waiting))
        self.resume()
        if not self._waiting:
            self.ring.show()
            self.caption.setText(
                tr("All are labelled. Give this layer to Cover and counts as its reference.")
            )
            return
        layer, image = self.layer.currentLayer(), self._workspace.image
        point = next(layer.getFeatures(QgsFeatureRequest(self._waiting[0])), QgsFeature())
        centre = reprojected(point.geometry(), layer.crs(), self._workspace.crs)
        self.ring.show(
            [centre.buffer(_RING_PX * (image.rasterUnitsPerPixelX() if image else 1), 8)]
        )
        self.caption.setText(tr("What is here?"))
        self._workspace.zoom_to(self.ring.geometry)


def _is_sample(layer: object) -> bool:
    names = layer.fields().names() if isinstance(layer, QgsVectorLayer) else []
    return {SAMPLE_CLASS, SAMPLE_STRATUM} <= set(names)


def _hide_maps() -> None:
    """A label that was swayed by the map would hide the map's errors."""
    for node in QgsProject.instance().layerTreeRoot().findLayers():
        layer = node.layer()
        is_map = isinstance(layer, QgsRasterLayer) and is_class_map(layer)
        names = layer.fields().names() if isinstance(layer, QgsVectorLayer) else []
        if is_map or "class_id" in names or (layer and layer.source().endswith("confidence.tif")):
            node.setItemVisibilityChecked(False)
