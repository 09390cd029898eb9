"""Draw parts of the image layer in the background."""

from __future__ import annotations

from typing import Callable

from qgis.core import (
    Qgis,
    QgsBilinearRasterResampler,
    QgsMapRendererParallelJob,
    QgsMapSettings,
    QgsRasterLayer,
    QgsRectangle,
    QgsUnitTypes,
)
from qgis.PyQt.QtCore import QObject, QSize, Qt, QTimer
from qgis.PyQt.QtGui import QColor, QImage, QPainter

# Web maps have no pixels of their own, and none is finer than this.
_FINEST_PIXEL_M = 0.01


class LayerRenderer(QObject):
    """Draws a layer with its bands and stretch, but never faded, blended or hidden."""

    def __init__(self, layer: QgsRasterLayer) -> None:
        super().__init__()
        self._layer = copy = layer.clone()
        self._jobs: set[QgsMapRendererParallelJob] = set()
        copy.setOpacity(1)
        copy.setScaleBasedVisibility(False)
        copy.setBlendMode(QPainter.CompositionMode.CompositionMode_SourceOver)
        copy.setResamplingStage(Qgis.RasterResamplingStage.ResampleFilter)
        if resampling := copy.resampleFilter():
            resampling.setZoomedInResampler(QgsBilinearRasterResampler())
            resampling.setZoomedOutResampler(QgsBilinearRasterResampler())

    def description(self) -> dict[str, object]:
        """Return the layer's CRS, bounds and size in pixels, for the worker."""
        layer, box = self._layer, self._layer.extent()
        size = [layer.width(), layer.height()]
        if not all(size):
            per_m = QgsUnitTypes.fromUnitToUnitFactor(
                Qgis.DistanceUnit.Meters, layer.crs().mapUnits()
            )
            size = [max(round(s / per_m / _FINEST_PIXEL_M), 1) for s in (box.width(), box.height())]
        return {
            "crs": layer.crs().toWkt(Qgis.CrsWktVariant.Preferred) or None,
            "extent": [box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()],
            "size": size,
        }

    def draw(self, extent: QgsRectangle, size: QSize, done: Callable[[QImage, str], None]) -> None:
        """Call `done` with the picture, and with what went wrong if anything did."""
        settings = QgsMapSettings()
        settings.setLayers([self._layer])
        settings.setDestinationCrs(self._layer.crs())
        settings.setBackgroundColor(QColor(Qt.GlobalColor.transparent))
        settings.setOutputSize(size)
        settings.setExtent(extent)
        job = QgsMapRendererParallelJob(settings)

        def finish() -> None:
            done(job.renderedImage(), " ".join(error.message for error in job.errors()))
            # Not now: the job is still sending this signal.
            QTimer.singleShot(0, lambda: self._forget(job))

        self._jobs.add(job)
        job.finished.connect(finish)
        job.start()

    def stop(self) -> None:
        """End the jobs, which must not outlive the layer that they draw."""
        for job in list(self._jobs):
            job.cancel()

    def _forget(self, job: QgsMapRendererParallelJob) -> None:
        job.finished.disconnect()
        self._jobs.discard(job)
