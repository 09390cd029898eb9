"""The Retrain button, and what retraining changed."""

from __future__ import annotations

import csv
import itertools
from pathlib import Path

from qgis.core import QgsLayerTreeLayer, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from ..steps.review import Retrain
from ..translation import tr
from .review_inputs import ReviewInputs
from .tasks import Results, TaskBar
from .widgets import column, label, swatch
from .workspace import Workspace


class RetrainPanel(QWidget):
    """Each run gets a new folder beside the notebook, so no map is ever replaced."""

    def __init__(self, workspace: Workspace, inputs: ReviewInputs) -> None:
        super().__init__()
        self._workspace, self._inputs = workspace, inputs
        self.bar, self.summary, self.table = TaskBar(workspace.notice), label(), QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self.bar, self.summary, self.table))
        self.clear()
        workspace.image_changed.connect(self.clear)
        workspace.work_changed.connect(self.bar.cancel)

    def clear(self) -> None:
        """Hide the last run's figures."""
        self.summary.hide()
        self.table.hide()

    def start(self) -> None:
        """Merge, train and map in the background."""
        inputs, notebook = self._inputs, self._workspace.work.store.path
        stem = notebook.stem.removesuffix("_annotations")
        folders = (notebook.with_name(f"{stem}_retrained_{n}") for n in itertools.count(1))
        values = inputs.shared_values() | {
            "ORTHO": self._workspace.image,
            "CONFIDENCE": inputs.confidence.currentLayer(),
            "START_MODEL": inputs.model.filePath(),
            "OUTPUT_FOLDER": str(next(folder for folder in folders if not folder.exists())),
        }
        self.clear()
        self.bar.run(Retrain, values, self._show)

    def _show(self, results: Results) -> None:
        project = QgsProject.instance()
        root = project.layerTreeRoot()
        # Under the annotations and decisions, which lead the list.
        own = str(self._workspace.work.store.path)
        nodes = root.children()
        place = sum(isinstance(n, QgsLayerTreeLayer) and _is_from(n, own) for n in nodes[:2])
        run_name = tr("retrained {}").format(results["OUTPUT_FOLDER"].rpartition("_")[2])
        group = root.insertGroup(place, run_name.capitalize())
        layers = {}
        for name in ("CHANGES", "MAP", "NEW_CONFIDENCE"):
            title = f"{tr(Retrain.products[name].label)}, {run_name}"
            layers[name] = layer = QgsRasterLayer(results[name], title)
            project.addMapLayer(layer, False)
            node = group.addLayer(layer)
            node.setItemVisibilityChecked(name == "CHANGES")
            node.setExpanded(False)
        self._inputs.map.setLayer(layers["MAP"])
        self._inputs.confidence.setLayer(layers["NEW_CONFIDENCE"])
        self.summary.setText(
            tr("{:.1%} of the map changed class, and is shown in its new colours.").format(
                results["CHANGED_SHARE"]
            )
        )
        self.summary.show()
        self._fill_table(Path(results["AREAS"]))

    def _fill_table(self, areas: Path) -> None:
        unit = "m²" if self._workspace.crs.isValid() else "pixels"
        colours = self._inputs.map_classes()
        self.table.clear()
        self.table.setHeaderLabels([tr("Class"), tr("Now ({})").format(unit), tr("Change")])
        with areas.open(encoding="utf-8-sig", newline="") as file:
            for area in csv.DictReader(file):
                before, after = float(area["before_m2"]), float(area["after_m2"])
                item = QTreeWidgetItem(
                    self.table, [area["class_name"], f"{after:,.1f}", f"{after - before:+,.1f}"]
                )
                item.setIcon(0, swatch(colours.get(area["class_name"]) or "transparent"))
                for place in (1, 2):
                    item.setTextAlignment(place, Qt.AlignmentFlag.AlignRight)
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        rows_px = self.table.topLevelItemCount() * self.table.sizeHintForRow(0)
        self.table.setFixedHeight(rows_px + header.sizeHint().height() + 6)
        self.table.show()


def _is_from(node: QgsLayerTreeLayer, path: str) -> bool:
    return node.layer() is not None and node.layer().source().startswith(path)
