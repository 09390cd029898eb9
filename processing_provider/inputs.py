"""Turn QGIS's parameter values into files and plain values that a worker can read."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from qgis.core import (
    Qgis,
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProperty,
)

from ..errors import UserError
from ..steps.schema import SOURCES, Kind, Parameter, Step, is_folder
from ..translation import tr
from .parameters import folder_twin

if TYPE_CHECKING:
    from .copies import Copies


def is_plain_file(value: Any, context: QgsProcessingContext) -> bool:
    """Tell whether a value names a folder or a file that is not open as a layer, or lists such.

    The worker reads those itself. Opening them in QGIS too would cost time, and would
    turn away tables that only the worker understands.
    """
    if isinstance(value, list):
        return bool(value) and all(is_plain_file(item, context) for item in value)
    if is_folder(value):
        return True
    if not (isinstance(value, str) and os.path.isfile(value)):
        return False
    # Dialogs name open layers by their path too, and those may have edits or joins.
    return QgsProcessingUtils.mapLayerFromString(value, context, False) is None


def worker_values(
    algorithm: QgsProcessingAlgorithm,
    step: type[Step],
    values: dict[str, Any],
    context: QgsProcessingContext,
    copies: Copies,
) -> dict[str, Any]:
    """Return each parameter's value. Call it in the thread that owns the layers."""
    values = dict(values)
    for name, parameter in step.parameters().items():
        if parameter.or_folder and not is_empty(values.get(folder_twin(name))):
            folder = algorithm.parameterAsFile(values, folder_twin(name), context)
            if not is_folder(folder):
                raise UserError(tr("{}: {} is not a folder.").format(folder_twin(name), folder))
            # A box for one layer fills itself in, whereas a folder was chosen on purpose.
            values[name] = [folder, *_as_list(values.get(name))] if parameter.many else folder
    on_photos = step.is_on_photos(values)
    return {
        name: _output_folder(values.get(name), name, context)
        if on_photos and parameter.kind is Kind.NEW_RASTER
        else _worker_value(algorithm, name, parameter, values, context, copies)
        for name, parameter in step.parameters().items()
    }


def _output_folder(value: Any, name: str, context: QgsProcessingContext) -> str | None:
    """Resolve a raster destination without QGIS then trying to load it."""
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink.valueAsString(context.expressionContext())[0]
    if value == QgsProcessing.TEMPORARY_OUTPUT:
        return str(QgsProcessingUtils.generateTempFilename(name.lower(), context))
    return None if is_empty(value) else str(value)


def _worker_value(
    algorithm: QgsProcessingAlgorithm,
    name: str,
    parameter: Parameter,
    values: dict[str, Any],
    context: QgsProcessingContext,
    copies: Copies,
) -> Any:
    value, kind = values.get(name), parameter.kind
    if is_empty(value):
        return None
    if kind in SOURCES and is_plain_file(value, context):
        return value
    if kind in (Kind.NEW_RASTER, Kind.NEW_VECTOR):
        return algorithm.parameterAsOutputLayer(values, name, context)
    if kind in (Kind.NEW_FILE, Kind.NEW_FOLDER):
        return algorithm.parameterAsFileOutput(values, name, context)
    if kind in (Kind.FILE, Kind.FOLDER):
        return algorithm.parameterAsFile(values, name, context)
    if parameter.many:
        # QGIS would drop a folder, or take it for a layer.
        return [
            source
            for item in _as_list(value)
            for source in (
                [item]
                if is_plain_file(item, context)
                else map(copies.source_of, _layers(algorithm, name, item, context))
            )
        ]
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        source = algorithm.parameterAsSource(values, name, context)
        if source is None:
            raise UserError(tr("{}: could not load {}.").format(name, value.source.staticValue()))
        layer = algorithm.parameterAsLayer({name: value.source}, name, context)
        copies.note_original(layer)
        return copies.of_features(source, name, layer)
    if kind in SOURCES:
        layer = algorithm.parameterAsLayer(values, name, context)
        if layer is None:
            raise UserError(tr("{}: could not load {}.").format(name, value))
        return copies.source_of(layer)
    if kind is Kind.CRS:
        crs = algorithm.parameterAsCrs(values, name, context)
        return crs.toWkt(Qgis.CrsWktVariant.Preferred)
    if kind is Kind.BOOLEAN:
        return algorithm.parameterAsBoolean(values, name, context)
    if isinstance(value, QgsProperty):
        return algorithm.parameterAsString(values, name, context)
    return value


def _layers(
    algorithm: QgsProcessingAlgorithm, name: str, item: Any, context: QgsProcessingContext
) -> list[QgsMapLayer]:
    if not (layers := algorithm.parameterAsLayerList({name: item}, name, context)):
        raise UserError(tr("{}: could not load {}.").format(name, item))
    return list(layers)


def _as_list(value: Any) -> list[Any]:
    """Return the items of a parameter that takes several."""
    return [] if is_empty(value) else value if isinstance(value, list) else [value]


def is_empty(value: Any) -> bool:
    """Tell whether the user left a parameter unset. Qt 5 passes a null QVariant for that."""
    return value is None or value in ("", []) or (hasattr(value, "isNull") and value.isNull())
