"""What the tabs share: the map, the image, and its notebook."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Callable

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QObject, pyqtSignal

from .. import notebook
from ..errors import UserError
from ..translation import tr
from .classes import Classes
from .geometry import reprojected
from .history import Change, History
from .notebook_file import usual_path
from .store import Store
from .widgets import Notice

_NOTEBOOK_PROPERTY = "habitrace/notebook"
# How much ground is shown around an outline, and the fewest image pixels across the view.
_CONTEXT, _CLOSEST_PX = 2.5, 200


class Work:
    """An image's open notebook."""

    def __init__(self, path: Path, crs: QgsCoordinateReferenceSystem) -> None:
        self.store = Store(path, crs)
        self.classes = Classes(self.store)
        self.history = History(self.store)
        if self.classes.counts:
            self.store.show(notebook.ANNOTATIONS)

    def annotation(
        self, outlines: Sequence[QgsGeometry], method: str, name: str | None = None
    ) -> Change:
        """Return the change that adds outlines to a class, the current one by default."""
        name = name or self.classes.current_or_first()
        rows = [
            self.store.new_row(notebook.ANNOTATIONS, outline, class_name=name, method=method)
            for outline in outlines
        ]
        return Change(
            {notebook.ANNOTATIONS: rows},
            lambda is_done: self.classes.count(name, len(rows) if is_done else -len(rows)),
        )


class Workspace(QObject):
    """Geometries are in the image's CRS everywhere but on the canvas."""

    image_changed = pyqtSignal()
    work_changed = pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas, parent: QObject) -> None:
        super().__init__(parent)
        self.canvas, self.notice = canvas, Notice()
        self.image: QgsRasterLayer | None = None
        self.opened: Work | None = None
        self.crs = QgsCoordinateReferenceSystem()

    @property
    def work(self) -> Work:
        """The open notebook."""
        if self.opened is None:
            raise UserError(
                tr("Choose a file for the annotations, under Settings.")
                if self.image
                else tr("Add an orthomosaic to the project, and choose it as the image.")
            )
        return self.opened

    def set_image(self, image: QgsRasterLayer | None) -> None:
        """Work on another image, with the notebook that it had last."""
        self.image, self.opened = image, None
        self.crs = image.crs() if image else QgsCoordinateReferenceSystem()
        self.notice.hide()
        self.image_changed.emit()
        if image is not None:
            stored = QgsProject.instance().readPath(image.customProperty(_NOTEBOOK_PROPERTY, ""))
            path = Path(stored) if stored else usual_path(image)
            self.guarded(lambda: setattr(self, "opened", Work(path, self.crs)))()
        self.work_changed.emit()

    def set_notebook(self, path: Path) -> None:
        """Save to another file from now on. A new one starts with the same classes."""
        if self.image is None or (self.opened and self.opened.store.path == path):
            return
        work = Work(path, self.crs)
        if self.opened and not path.exists():
            work.classes.add(dict(self.opened.classes.colours))
            work.classes.choose(self.opened.classes.current)
        self.opened = work
        self.remember_notebook()
        self.work_changed.emit()

    def remember_notebook(self) -> None:
        """Note the notebook on the image's layer, relative to where the project is now."""
        if self.image is not None and self.opened is not None:
            path = QgsProject.instance().writePath(str(self.opened.store.path))
            self.image.setCustomProperty(_NOTEBOOK_PROPERTY, path)

    def from_canvas(self, geometry: QgsGeometry) -> QgsGeometry:
        """Convert from the canvas's CRS, which is never changed."""
        return reprojected(geometry, self.canvas.mapSettings().destinationCrs(), self.crs)

    def to_canvas(self, geometry: QgsGeometry) -> QgsGeometry:
        """Convert to the canvas's CRS."""
        return reprojected(geometry, self.crs, self.canvas.mapSettings().destinationCrs())

    def view(self) -> QgsGeometry:
        """Return the ground that is on screen."""
        corners = [QgsPointXY(corner) for corner in self.canvas.mapSettings().visiblePolygon()]
        return self.from_canvas(QgsGeometry.fromPolygonXY([corners]))

    def zoom_to(self, outline: QgsGeometry) -> None:
        """Show an outline with the ground around it."""
        box, image = outline.boundingBox(), self.image
        box.scale(_CONTEXT)
        if image is not None and image.width():
            box.grow(max(_CLOSEST_PX * image.rasterUnitsPerPixelX() - box.width(), 0) / 2)
        self.canvas.setExtent(self.to_canvas(QgsGeometry.fromRect(box)).boundingBox())
        self.canvas.refresh()

    def guarded(self, action: Callable[..., Any]) -> Callable[..., None]:
        """Return an action that shows what the user can fix, in place of raising it."""

        def run(*arguments: Any) -> None:
            try:
                action(*arguments)
            except UserError as error:
                self.notice.say(str(error))

        return run
