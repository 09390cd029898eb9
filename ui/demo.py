"""Open a project with the simulated reef, ready to map."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsRasterLayer, QgsReferencedRectangle, QgsVectorLayer
from qgis.PyQt.QtCore import QStandardPaths
from qgis.PyQt.QtWidgets import QDialog

from ..about import DEMO_FOV_DEG
from ..steps.setup import Demo
from ..steps.survey import MapFromSurvey
from ..translation import tr
from .tasks import TaskBar
from .widgets import Notice, column

_SURVEY_OPTIONS = "?xField=GPSLongitude&yField=GPSLatitude&crs=EPSG:4326"


def demo_folder() -> Path:
    """Return a folder that lasts, since annotations are saved beside the image."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path(documents, "HabiTrace demo")


class DemoOpener(QDialog):
    """Shows progress while the site is simulated, which is done once."""

    def __init__(self, iface: Any, folder: Path) -> None:
        super().__init__(iface.mainWindow())
        self.setWindowTitle(tr(Demo.title))
        self.setMinimumWidth(360)
        self._iface, self._folder, self.notice = iface, folder, Notice()
        self._project = folder / "demo.qgz"
        self.bar = TaskBar(self.notice)
        self.setLayout(column(self.bar, self.notice, margin=10))
        self.rejected.connect(self.bar.cancel)
        self.algorithm_dialog: Any = None

    def start(self) -> None:
        """Open the project as it was left, or else make it."""
        if self._project.exists():
            return self._open()
        self.show()
        self.bar.run(Demo, {"OUTPUT_FOLDER": str(self._folder)}, lambda results: self._open(), True)

    def _open(self) -> None:
        import processing  # QGIS's own plugin, which loads after ours.

        self.hide()
        if not self._project.exists():
            self._write_project()
        # Only a new project asks whether to save the one that is open.
        if not (self._iface.newProject(True) and self._iface.addProject(str(self._project))):
            return
        values: dict[str, Any] = {
            "ORTHO": self._file("ORTHO"),
            "OUTPUT_FOLDER": str(self._folder / "map"),
        }
        surveys = QgsProject.instance().mapLayers().values()
        values["SURVEY"] = [own.id() for own in surveys if own.providerType() == "delimitedtext"]
        values |= dict(zip(("FOV_ALONG", "FOV_ACROSS"), DEMO_FOV_DEG))
        name = f"habitrace:{MapFromSurvey.name}"
        self.algorithm_dialog = processing.createAlgorithmDialog(name, values)
        self.algorithm_dialog.show()

    def _write_project(self) -> None:
        titles = {name: tr(product.label) for name, product in Demo.products.items()}
        survey = Path(self._file("SURVEY")).as_uri() + _SURVEY_OPTIONS
        layers = [
            QgsVectorLayer(survey, titles["SURVEY"], "delimitedtext"),
            QgsRasterLayer(self._file("TRUTH"), titles["TRUTH"]),
            QgsRasterLayer(self._file("ORTHO"), titles["ORTHO"]),
        ]
        layers[0].renderer().symbol().setSize(0.7)
        project = QgsProject()
        project.setCrs(layers[-1].crs())
        project.addMapLayers(layers, False)
        for layer in layers:
            project.layerTreeRoot().addLayer(layer).setItemVisibilityChecked(layer is not layers[1])
        whole = QgsReferencedRectangle(layers[-1].extent(), project.crs())
        project.viewSettings().setDefaultViewExtent(whole)
        project.write(str(self._project))

    def _file(self, name: str) -> str:
        return str(self._folder / Demo.products[name].file_name)
