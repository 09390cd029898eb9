"""A notebook, open in QGIS. Every change goes straight to the file, past any edit buffer."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QDateTime, QObject, pyqtSignal

from .. import notebook
from ..errors import UserError
from ..translation import tr
from .geometry import reprojected
from .notebook_file import create_notebook

_TITLES = {notebook.ANNOTATIONS: tr("Annotations"), notebook.DECISIONS: tr("Review decisions")}


class Store(QObject):
    """The file is created at the first write. Geometries are given and returned in `crs`."""

    edited = pyqtSignal()  # With QGIS's own tools.
    shown = pyqtSignal(str)

    def __init__(self, path: Path, crs: QgsCoordinateReferenceSystem) -> None:
        super().__init__()
        self.path, self.crs = path, crs
        self._layers: dict[str, QgsVectorLayer] = {}
        if path.exists():
            versions = [row["format_version"] for row in self.rows(notebook.ABOUT)]
            notebook.require_known_version(max(versions, default=0), path.name)

    def layer(self, name: str) -> QgsVectorLayer:
        """Return a table's layer: the project's own, if it has one."""
        if name not in self._layers or sip.isdeleted(self._layers[name]):
            if not self.path.exists():
                create_notebook(self.path, self.crs)
            self._layers[name] = layer = self._in_project(name) or self._opened(name)
            layer.afterCommitChanges.connect(self.edited)
        return self._layers[name]

    def show(self, name: str) -> None:
        """Put a layer on top of the project's, unless it is there."""
        project, layer = QgsProject.instance(), self.layer(name)
        if project.mapLayer(layer.id()) is None:
            self.shown.emit(name)
            project.addMapLayer(layer, False)
            project.layerTreeRoot().insertLayer(0, layer)

    def rows(self, name: str, request: QgsFeatureRequest | None = None) -> list[QgsFeature]:
        """Return a table's rows, or none if there is no file yet."""
        if not self.path.exists():
            return []
        request = QgsFeatureRequest(request or QgsFeatureRequest())
        request.setDestinationCrs(self.crs, QgsProject.instance().transformContext())
        return list(self.layer(name).getFeatures(request))

    def new_row(self, name: str, geometry: QgsGeometry | None, /, **values: Any) -> QgsFeature:
        """Return a row for `add`."""
        layer = self.layer(name)
        row = QgsFeature(layer.dataProvider().fields())
        if geometry is not None:
            shape = reprojected(geometry, self.crs, layer.crs())
            shape.convertToMultiType()
            row.setGeometry(shape)
            values["created"] = QDateTime.currentDateTimeUtc()
        for field, value in values.items():
            row[field] = value
        return row

    def add(self, name: str, rows: Sequence[QgsFeature]) -> list[QgsFeature]:
        """Write rows, and return them with their ids."""
        succeeded, added = self.writer(name).addFeatures(rows)
        self._finish(name, succeeded)
        if name in _TITLES:
            self.show(name)
        return added

    def remove(self, name: str, ids: Sequence[int]) -> list[QgsFeature]:
        """Delete rows, and return them as they were, with any corrections made since."""
        provider = self.writer(name)
        removed = list(provider.getFeatures(QgsFeatureRequest().setFilterFids(ids)))
        self._finish(name, provider.deleteFeatures([row.id() for row in removed]))
        return removed

    def set_value(self, name: str, ids: Sequence[int], field: str, value: str) -> None:
        """Change one field of some rows."""
        provider = self.writer(name)
        change = {provider.fields().indexOf(field): value}
        self._finish(name, provider.changeAttributeValues(dict.fromkeys(ids, change)))

    def writer(self, name: str) -> Any:
        """Return a table's provider, unless the project forbids changes to it."""
        return writer_of(self.layer(name))

    def _finish(self, name: str, succeeded: bool) -> None:
        require_written(self.layer(name), succeeded, tr(", or choose another file under Settings"))

    def _in_project(self, name: str) -> QgsVectorLayer | None:
        for layer in QgsProject.instance().mapLayers().values():
            path, _, table = layer.source().partition("|layername=")
            if table == name and Path(path) == self.path and layer.isValid():
                return layer
        return None

    def _opened(self, name: str) -> QgsVectorLayer:
        options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
        options.skipCrsValidation = True
        layer = QgsVectorLayer(
            f"{self.path}|layername={name}", _TITLES.get(name, name), "ogr", options
        )
        if not layer.isValid():
            raise UserError(
                tr("{} was not made by this dock, or is damaged.").format(self.path.name)
            )
        return layer


def writer_of(layer: QgsVectorLayer) -> Any:
    """Return a layer's provider, unless the project forbids changes to it."""
    if layer.readOnly():
        raise UserError(
            tr(
                "The layer '{}' is read-only. Untick that under Project ▸ Properties ▸ Data "
                "Sources, then try again."
            ).format(layer.name())
        )
    layer.dataProvider().clearErrors()
    return layer.dataProvider()


def require_written(layer: QgsVectorLayer, succeeded: bool, other_remedy: str = "") -> None:
    """Show what a provider has written, or say why it could not."""
    if not succeeded:
        cause = " ".join(layer.dataProvider().errors()[-1:]) or tr("it is read-only")
        raise UserError(
            tr(
                "Could not write to {} ({}). Make it writable and close other programs that use "
                "it{}. Then try again."
            ).format(Path(layer.source().split("|")[0]).name, cause, other_remedy)
        )
    layer.updateExtents()
    layer.triggerRepaint()
