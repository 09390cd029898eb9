"""The dock: an image, its classes, and the tabs."""

from __future__ import annotations

import json

from qgis.core import Qgis, QgsProject, QgsRasterLayer
from qgis.gui import QgsDockWidget, QgsMapCanvas, QgsScrollArea
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QSize, QTimer
from qgis.PyQt.QtWidgets import QFrame, QLabel, QTabWidget, QWidget

from ..translation import tr
from .annotate_tab import AnnotateTab
from .class_list import ClassList
from .overlays import Overlay
from .prompt import Prompt
from .review_inputs import is_class_map, rasters_from_the_top
from .review_tab import ReviewTab
from .sam import Sam
from .sample_tab import SampleTab
from .widgets import column, layer_box, panel, row
from .workspace import Workspace

_SCOPE = "habitrace"


class Dock(QgsDockWidget):
    """Its choices, and an unfinished outline, are saved with the project."""

    def __init__(self, canvas: QgsMapCanvas, parent: QWidget | None = None) -> None:
        super().__init__("HabiTrace", parent)
        self.setObjectName("HabiTraceDock")
        self.workspace = workspace = Workspace(canvas, self)
        self.sam = Sam(workspace)
        self.image = layer_box(Qgis.LayerFilter.RasterLayer, tr("Choose the orthomosaic"))
        self.classes, self.annotate = ClassList(workspace), AnnotateTab(workspace, self.sam)
        self.review = ReviewTab(workspace, self.annotate)
        self.sample = SampleTab(workspace)
        self._tools = (self.annotate.tool, self.review.tool, self.sample.tool)
        self.tabs = QTabWidget()
        for title, tab in {
            tr("Annotate"): self.annotate,
            tr("Review"): self.review,
            tr("Sample"): self.sample,
        }.items():
            scroll = QgsScrollArea()
            scroll.setWidget(tab)
            scroll.setWidgetResizable(True)
            scroll.setVerticalOnly(True)
            scroll.setFrameShape(QFrame.Shape.NoFrame)
            self.tabs.addTab(scroll, title)
        chooser = row(QLabel(tr("Image")), self.image, stretched=self.image)
        parts = (chooser, workspace.notice, self.sam.set_up_bar, self.classes, self.tabs)
        self.setWidget(panel(column(*parts, margin=4)))
        self.widget().layout().setStretchFactor(self.tabs, 1)
        inputs = self.review.inputs
        self._remembered = {
            "image": self.image,
            "map": inputs.map,
            "confidence": inputs.confidence,
            "labels": inputs.labels,
        }
        # Layers are added before they are in the layer tree, which says what is on top.
        self._guessing = QTimer(self)
        self._guessing.setSingleShot(True)
        self._guessing.timeout.connect(self._guess)
        project = QgsProject.instance()
        self.image.layerChanged.connect(self._image_chosen)
        self.tabs.currentChanged.connect(self._take_up_tool)
        self.opened.connect(self._take_up_tool)
        self.closed.connect(self._put_down_tools)
        self.annotate.draft.changed.connect(self._remember_draft)
        project.layersAdded.connect(self._guess_soon)
        project.layersWillBeRemoved["QStringList"].connect(self._forget_layers)
        project.layerLoaded.connect(self._hold_while_loading)
        project.readProject.connect(self._restore)
        project.cleared.connect(self._restore)
        project.fileNameChanged.connect(workspace.remember_notebook)
        for box in self._remembered.values():
            box.layerChanged.connect(self._remember_layers)
        self._is_restoring = False
        self._restore()

    def sizeHint(self) -> QSize:
        return QSize(330, 560)

    def shut_down(self) -> None:
        """Stop all work, and leave nothing on the canvas."""
        self._put_down_tools()
        self.sam.link.wait_for_exit()
        for bar in (self.sam.set_up_bar, self.review.bar, self.review.retraining.bar):
            bar.cancel()
        self.review.close_queue()
        self.workspace.opened = None  # Closes the notebook.
        for overlay in self.findChildren(Overlay):
            overlay.remove()
        for tool in self._tools:
            sip.delete(tool)
        sip.delete(self.workspace)

    def _image_chosen(self) -> None:
        before, image = self.workspace.image, self.image.currentLayer()
        if image is before:
            return
        if before is not None:
            before.crsChanged.disconnect(self._reopen_image)
        if image is not None:
            image.crsChanged.connect(self._reopen_image)
        self.workspace.set_image(image)
        self._take_up_tool()

    def _reopen_image(self) -> None:
        self.workspace.set_image(self.workspace.image)

    def _take_up_tool(self) -> None:
        if not self.isVisible():
            return
        if index := self.tabs.currentIndex():
            for tool in self._tools:
                self.workspace.canvas.unsetMapTool(tool)
            (self.review, self.sample)[index - 1].resume()
        elif self.workspace.image is not None:
            self.annotate.start()

    def _put_down_tools(self) -> None:
        for tool in self._tools:
            self.workspace.canvas.unsetMapTool(tool)
        self.sam.sleep()

    def _guess_soon(self) -> None:
        if not self._is_restoring:
            self._guessing.start()

    def _hold_while_loading(self, loaded: int, total: int) -> None:
        # A guess now would overwrite the choices that are about to be restored.
        self._is_restoring = True
        self._guessing.stop()

    def _guess(self) -> None:
        """Choose the topmost colour image that is a file, or else any that is no map."""
        if self.image.currentLayer() is None:
            images = [layer for layer in rasters_from_the_top() if not is_class_map(layer)]
            self.image.setLayer(min(images, key=_unlikeliness, default=None))
        self.review.inputs.guess()

    def _forget_layers(self, ids: list[str]) -> None:
        # Left alone, a list would jump to some other layer.
        self._is_restoring = True
        for box in (*self._remembered.values(), self.annotate.similar.where, self.sample.layer):
            if box.currentLayer() is not None and box.currentLayer().id() in ids:
                box.setLayer(None)
        self._is_restoring = False

    def _remember_layers(self) -> None:
        for key, box in self._remembered.items():
            self._remember(key, box.currentLayer().id() if box.currentLayer() else "")

    def _remember_draft(self) -> None:
        prompt = self.annotate.draft.prompt
        if not prompt.is_empty:
            self._remember_layers()  # The image may only have been guessed until now.
        self._remember("draft", "" if prompt.is_empty else json.dumps(prompt))

    def _remember(self, key: str, value: str) -> None:
        project = QgsProject.instance()
        if not self._is_restoring and project.readEntry(_SCOPE, key)[0] != value:
            project.writeEntry(_SCOPE, key, value)

    def _restore(self) -> None:
        project = QgsProject.instance()
        self._is_restoring = True
        for key, box in self._remembered.items():
            if layer := project.mapLayer(project.readEntry(_SCOPE, key)[0]):
                box.setLayer(layer)
        if (draft := project.readEntry(_SCOPE, "draft")[0]) and self.workspace.image:
            self.annotate.draft.set_prompt(Prompt.from_json(draft))
        self._guess()
        self._is_restoring = False


def _unlikeliness(layer: QgsRasterLayer) -> tuple[bool, bool]:
    return layer.providerType() != "gdal" or layer.bandCount() < 3, layer.bandCount() < 3
