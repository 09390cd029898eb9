"""Show results with the style that the worker stored beside or inside them."""

from __future__ import annotations

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
)


class _DefaultStyle(QgsProcessingLayerPostProcessorInterface):
    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        layer.loadDefaultStyle()
        layer.triggerRepaint()
        _waiting.discard(self)


# QGIS silently skips a post-processor whose Python side has been collected.
_waiting: set[_DefaultStyle] = set()


def style_when_loaded(path: str, context: QgsProcessingContext) -> None:
    """Apply an output's stored style, if QGIS is going to load that output."""
    if context.willLoadLayerOnCompletion(path):
        processor = _DefaultStyle()
        _waiting.add(processor)
        context.layerToLoadOnCompletionDetails(path).setPostProcessor(processor)
