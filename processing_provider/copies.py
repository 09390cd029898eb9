"""Files for the worker, of layers that it cannot read as QGIS sees them."""

from __future__ import annotations

import os
import shutil
from functools import partial
from pathlib import Path
from typing import Any, Callable

from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsFeatureSink,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsRasterBlockFeedback,
    QgsRasterDataProvider,
    QgsRasterFileWriter,
    QgsRasterLayer,
    QgsRasterPipe,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt, QThread

from ..errors import UserError
from ..translation import tr

_GEOTIFF = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "BIGTIFF=IF_SAFER"]


class Copies:
    """One run's. Those of rasters are slow, so they are only planned in the layers' thread."""

    def __init__(self, context: QgsProcessingContext) -> None:
        self._context = context
        self.originals: list[str] = []
        self._made: list[str] = []
        self._planned: list[Callable[[QgsProcessingFeedback], None]] = []

    def source_of(self, layer: QgsMapLayer) -> str:
        """Return the layer's own file if that holds what QGIS shows, or else a copy."""
        parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
        path = parts.get("path") or ""
        if isinstance(layer, QgsRasterLayer):
            source = self._of_raster(layer)
        elif not isinstance(layer, QgsVectorLayer):
            raise UserError(tr("'{}' is neither a raster nor a vector layer.").format(layer.name()))
        elif _is_as_stored(layer, parts):
            return f"{path}|layername={parts['layerName']}" if parts.get("layerName") else path
        else:
            source = self.of_features(layer, layer.name(), layer)
        if source != layer.source():
            self.note_original(layer)
        return source

    def note_original(self, layer: QgsMapLayer) -> None:
        """Keep the files behind a layer from being overwritten by the results of its copy."""
        paths = [_get_path(layer)]
        if isinstance(layer, QgsVectorLayer):
            paths += [_get_path(j.joinLayer()) for j in layer.vectorJoins() if j.joinLayer()]
        elif layer.providerType() == "virtualraster":
            recipe, _ = QgsRasterDataProvider.decodeVirtualRasterProviderUri(layer.source())
            paths += [source.uri for source in recipe.rInputLayers]
        self.originals += filter(None, paths)

    def of_features(self, source: Any, name: str, layer: QgsMapLayer) -> str:
        """Write what QGIS sees of `layer` (a selection, a filter, edits) to a file."""
        path, options = self._new_path(name, "gpkg"), QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = "GPKG"
        options.layerName = "features"
        # Names of its own, so that the layer's fields may be called fid or geom.
        options.layerOptions = ["FID=habitrace_fid", "GEOMETRY_NAME=habitrace_geometry"]
        # The worker mends invalid polygons, at which QGIS would stop.
        unchecked = [Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks]
        unchecked *= isinstance(source, QgsProcessingFeatureSource)
        # The full names of a Shapefile's fields, which the worker looks for beside the copy.
        if os.path.isfile(field_names := f"{_get_path(layer)}.fields.json"):
            shutil.copyfile(field_names, f"{path}.fields.json")
        writer = QgsVectorFileWriter.create(
            path, source.fields(), source.wkbType(), source.sourceCrs(),
            self._context.transformContext(), options,
        )  # fmt: skip
        features = source.getFeatures(QgsFeatureRequest(), *unchecked)
        if not (
            writer.addFeatures(features, QgsFeatureSink.Flag.FastInsert) and writer.flushBuffer()
        ):
            raise UserError(tr("Could not export '{}': {}").format(name, writer.errorMessage()))
        del writer  # Closes the file.
        return path

    def write_planned(self, feedback: QgsProcessingFeedback) -> None:
        """Write the rasters. Any thread may."""
        for write in self._planned:
            write(feedback)

    def converted(self, source: str, feedback: QgsProcessingFeedback) -> str | None:
        """Copy a raster whose format only QGIS's GDAL knows, such as ECW. None if it does not."""
        try:
            dataset = gdal.OpenEx(source, gdal.OF_RASTER)
        except RuntimeError:
            return None
        if dataset is None or not dataset.RasterCount or self._is_our_geotiff(source):
            return None
        self.originals.append(source)
        path = self._new_path(Path(source).stem, "tif")
        feedback.setProgressText(tr("Copying {} to a GeoTIFF").format(Path(source).name))

        def report(fraction: float, *message: Any) -> bool:
            feedback.setProgress(100 * fraction)
            return not feedback.isCanceled()

        _translate(path, dataset, creationOptions=_GEOTIFF, callback=report)
        return path

    def _of_raster(self, layer: QgsRasterLayer) -> str:
        provider = layer.dataProvider()
        if layer.providerType() != "gdal":
            if not layer.width():
                raise UserError(
                    tr("'{}' has no pixels of its own. Export the part that you need as GeoTIFF.")
                    .format(layer.name())
                )  # fmt: skip
            path, pipe = self._new_path(layer.name(), "tif"), QgsRasterPipe()
            pipe.set(provider.clone())
            pipe.moveToThread(None)
            size = layer.width(), layer.height(), layer.extent(), layer.crs()
            self._planned.append(partial(self._write_pipe, path, pipe, size))
            return path
        changes: dict[str, Any] = {}
        if layer.crs().isValid() and layer.crs() != provider.crs():
            changes["outputSRS"] = layer.crs().toWkt(Qgis.CrsWktVariant.Preferred)
        # The layer's "additional no data value".
        if blanks := [own.min() for own in provider.userNoDataValues(1) if own.min() == own.max()]:
            changes["noData"] = blanks[0]
        if not changes:
            return str(layer.source())
        _translate(path := self._new_path(layer.name(), "vrt"), layer.source(), **changes)
        return path

    def _write_pipe(
        self, path: str, pipe: QgsRasterPipe, size: tuple[Any, ...], feedback: QgsProcessingFeedback
    ) -> None:
        feedback.setProgressText(tr("Copying {} to a GeoTIFF").format(Path(path).stem))
        pipe.moveToThread(QThread.currentThread())
        writer, relay = QgsRasterFileWriter(path), QgsRasterBlockFeedback()
        # Renamed in QGIS 3.44.
        (getattr(writer, "setCreationOptions", None) or writer.setCreateOptions)(_GEOTIFF)
        relay.progressChanged.connect(feedback.setProgress)
        feedback.canceled.connect(relay.cancel, Qt.ConnectionType.DirectConnection)
        result = writer.writeRaster(pipe, *size, self._context.transformContext(), relay)
        if result != Qgis.RasterFileWriterResult.Success:
            cause = " ".join(relay.errors()) or result.name
            raise UserError(tr("Could not export '{}': {}").format(Path(path).stem, cause))

    def _is_our_geotiff(self, source: str) -> bool:
        return source in self._made and source.endswith(".tif")

    def _new_path(self, name: str, suffix: str) -> str:
        stem = "".join(letter if letter.isalnum() else "_" for letter in name)[:80]
        self._made.append(
            QgsProcessingUtils.generateTempFilename(f"{stem}.{suffix}", self._context)
        )
        return self._made[-1]


def _get_path(layer: QgsMapLayer) -> str:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return str(parts.get("path") or "")


def _is_as_stored(layer: QgsVectorLayer, parts: dict[str, Any]) -> bool:
    return bool(
        layer.providerType() == "ogr"
        and os.path.isfile(parts.get("path") or "")
        and not (parts.get("layerId") or parts.get("openOptions") or parts.get("geometryType"))
        and not (layer.subsetString() or layer.isModified())
        and layer.fields().names() == layer.dataProvider().fields().names()
        and layer.crs() == layer.dataProvider().crs()
    )


def _translate(path: str, source: Any, **options: Any) -> None:
    try:
        with gdal.ExceptionMgr():
            gdal.Translate(path, source, **options).Close()
    except RuntimeError as error:
        raise UserError(tr("Could not export '{}': {}").format(Path(path).stem, error)) from error
