"""Which map is reviewed, and with what settings."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsPalettedRasterRenderer, QgsProject, QgsRasterLayer
from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsFileWidget
from qgis.PyQt.QtWidgets import QDoubleSpinBox, QFormLayout

from .. import notebook
from ..errors import UserError
from ..steps.review import Retrain, ReviewTiers
from ..steps.survey import MapFromSurvey
from ..translation import tr
from .widgets import layer_box
from .workspace import Workspace

_Filter = Qgis.LayerFilter
_COMPANIONS = {p.file_name for step in (MapFromSurvey, Retrain) for p in step.products.values()}


def is_class_map(layer: QgsRasterLayer) -> bool:
    """Tell a map from imagery by how it is drawn."""
    return isinstance(layer.renderer(), QgsPalettedRasterRenderer)


def rasters_from_the_top() -> list[QgsRasterLayer]:
    """Return the project's rasters in drawing order."""
    layers = QgsProject.instance().layerTreeRoot().layerOrder()
    return [layer for layer in layers if isinstance(layer, QgsRasterLayer) and layer.isValid()]


class ReviewInputs(QgsCollapsibleGroupBoxBasic):
    """Choosing a map fills in the confidence and the model that lie beside it."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(tr("Map to review"))
        self._workspace = workspace
        self.map = layer_box(_Filter.RasterLayer, tr("Choose a habitat map"))
        self.confidence = layer_box(_Filter.RasterLayer, tr("Choose its confidence"))
        self.labels = layer_box(_Filter.RasterLayer | _Filter.PolygonLayer, tr("None"))
        self.labels.setToolTip(
            tr("Labels that you already have. Confident patches outside them are flagged.")
        )
        self.model = QgsFileWidget()
        self.model.setFilter(tr("Model (*.onnx)"))
        self.model.setToolTip(tr("Retraining starts from this model. Without one it takes longer."))
        self.thresholds = {name: _threshold(name) for name in ("MODERATE", "HIGH")}
        form = QFormLayout(self)
        form.setVerticalSpacing(3)
        form.addRow(tr("Map"), self.map)
        form.addRow(tr("Confidence"), self.confidence)
        for name, box in self.thresholds.items():
            form.addRow(tr("High from") if name == "HIGH" else tr("Moderate from"), box)
        form.addRow(tr("Labels"), self.labels)
        form.addRow(tr("Model"), self.model)
        self.map.layerChanged.connect(self._find_companions)

    def guess(self) -> None:
        """Choose the topmost map, if none is chosen."""
        if self.map.currentLayer() is None:
            maps = filter(is_class_map, rasters_from_the_top())
            changes = Retrain.products["CHANGES"].file_name
            self.map.setLayer(next((m for m in maps if Path(m.source()).name != changes), None))

    def shared_values(self) -> dict[str, Any]:
        """Return the parameters that reviewing and retraining both take."""
        if self.map.currentLayer() is None:
            self.setCollapsed(False)
            raise UserError(tr("Choose the habitat map to review."))
        store, labels = self._workspace.work.store, self.labels.currentLayer()
        values = {"INPUT": self.map.currentLayer(), "LABELS": [labels] if labels else None}
        if store.path.exists():
            values["ANNOTATIONS"] = store.layer(notebook.ANNOTATIONS)
            values["DECISIONS"] = store.layer(notebook.DECISIONS)
        return values

    def map_classes(self) -> dict[str, str | None]:
        """Return the names and colours in the map's legend, leaving out bare numbers."""
        layer = self.map.currentLayer()
        entries = layer.renderer().classes() if layer and is_class_map(layer) else []
        return {c.label: c.color.name() for c in entries if not c.label.isdecimal()}

    def uncover_image(self) -> None:
        """Hide the map and what came with it, since a patch is judged by the imagery."""
        folder = Path(self.map.currentLayer().source()).parent
        chosen = (self.map.currentLayer(), self.confidence.currentLayer())
        for node in QgsProject.instance().layerTreeRoot().findLayers():
            path = Path(node.layer().source().split("|")[0]) if node.layer() else Path()
            if node.layer() in chosen or (path.parent == folder and path.name in _COMPANIONS):
                node.setItemVisibilityChecked(False)

    def toggle_map(self) -> None:
        """Show the map, or hide it again."""
        layer = self.map.currentLayer()
        if layer and (node := QgsProject.instance().layerTreeRoot().findLayer(layer)):
            node.setItemVisibilityChecked(not node.itemVisibilityChecked())

    def _find_companions(self) -> None:
        if (layer := self.map.currentLayer()) is None:
            return
        folder = Path(layer.source()).parent
        model = folder / Retrain.products["MODEL"].file_name
        self.model.setFilePath(str(model) if model.is_file() else "")
        fitting = [
            other
            for other in rasters_from_the_top()
            if other.dataProvider().dataType(1) == Qgis.DataType.Float32
            and (other.width(), other.height()) == (layer.width(), layer.height())
            and other is not self._workspace.image
        ]
        fitting.sort(key=lambda other: Path(other.source()).parent != folder)
        self.confidence.setLayer(next(iter(fitting), None))


def _threshold(name: str) -> QDoubleSpinBox:
    parameter, box = ReviewTiers.parameters()[name], QDoubleSpinBox()
    box.setRange(*parameter.limits)
    box.setSingleStep(0.05)
    box.setValue(parameter.default)
    box.setToolTip(parameter.label)
    return box
