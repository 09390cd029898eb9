"""Turn declared parameters into QGIS's."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsProcessingParameterVectorDestination,
)

from ..steps.schema import DESTINATIONS, THE_SURVEY, Kind, Parameter, Step, is_folder
from ..translation import tr

_Source = Qgis.ProcessingSourceType
_SOURCE_TYPES = {
    Kind.RASTER: _Source.Raster,
    Kind.POLYGONS: _Source.VectorPolygon,
    Kind.TABLE: _Source.Vector,
    Kind.LAYER: _Source.MapLayer,
}
_PLAIN = {
    Kind.RASTER: QgsProcessingParameterRasterLayer,
    Kind.TEXT: QgsProcessingParameterString,
    Kind.BOOLEAN: QgsProcessingParameterBoolean,
    Kind.CRS: QgsProcessingParameterCrs,
    Kind.NEW_RASTER: QgsProcessingParameterRasterDestination,
    Kind.NEW_FOLDER: QgsProcessingParameterFolderDestination,
}


class _TakesFolders:
    """QGIS would try every driver on a folder, print their errors, and then refuse it."""

    def checkValueIsAcceptable(
        self, value: Any, context: QgsProcessingContext | None = None
    ) -> bool:
        if isinstance(value, list):
            value = [item for item in value if not is_folder(item)] or None
        return is_folder(value) or super().checkValueIsAcceptable(value, context)  # type: ignore[misc]


class _Layer(_TakesFolders, QgsProcessingParameterMapLayer):
    pass


class _Layers(_TakesFolders, QgsProcessingParameterMultipleLayers):
    pass


def definitions(step: type[Step]) -> list[QgsProcessingParameterDefinition]:
    """Return QGIS's definition of each of a step's parameters."""
    parameters = step.parameters()
    tables = (
        n for kind in (Kind.TABLE, Kind.LAYER) for n, p in parameters.items() if p.kind is kind
    )
    survey = next(tables, "")
    result = []
    for name, parameter in parameters.items():
        definition = _definition(name, parameter, survey)
        definition.setHelp(tr(parameter.help))
        if parameter.default is not None:
            definition.setDefaultValue(parameter.default)
        elif not parameter.required or parameter.or_folder:
            definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Optional)
        if parameter.advanced:
            definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Advanced)
        if parameter.kind in DESTINATIONS:
            definition.setCreateByDefault(parameter.required)
        result.append(definition)
        if parameter.or_folder:
            label = tr("{}: or a folder").format(tr(parameter.label))
            result.append(_folder(folder_twin(name), label, optional=True))
            help = tr("In place of {}, or as well.") if parameter.many else tr("In place of {}.")
            result[-1].setHelp(help.format(name))
    return result


def folder_twin(name: str) -> str:
    """Name the second parameter that dialogs need, as their layer boxes cannot pick a folder."""
    return f"{name}_FOLDER"


def _folder(name: str, label: str, optional: bool) -> QgsProcessingParameterFile:
    behaviour = Qgis.ProcessingFileParameterBehavior.Folder
    return QgsProcessingParameterFile(name, label, behaviour, optional=optional)


def _definition(name: str, parameter: Parameter, survey: str) -> QgsProcessingParameterDefinition:
    kind, label = parameter.kind, tr(parameter.label)
    patterns = " ".join(f"*.{suffix}" for suffix in parameter.suffixes)
    # QGIS's own *.* would refuse names with no full stop, such as a model's on Hugging Face.
    file_filter = f"{label} ({patterns})" if patterns else "All files (*)"
    if parameter.many:
        layers = _Layers if parameter.or_folder else QgsProcessingParameterMultipleLayers
        return layers(name, label, _SOURCE_TYPES[kind])
    if kind in (Kind.POLYGONS, Kind.TABLE):
        return QgsProcessingParameterFeatureSource(name, label, [_SOURCE_TYPES[kind]])
    if kind is Kind.LAYER:
        types = [_Source.Raster, _Source.Vector]
        layer = _Layer if parameter.or_folder else QgsProcessingParameterMapLayer
        return layer(name, label, types=types)
    if kind is Kind.FIELD:
        parent = survey if parameter.parent == THE_SURVEY else parameter.parent
        return QgsProcessingParameterField(name, label, parentLayerParameterName=parent)
    if kind is Kind.CHOICE:
        return QgsProcessingParameterEnum(name, label, parameter.choices, usesStaticStrings=True)
    if kind in (Kind.NUMBER, Kind.INTEGER):
        number = Qgis.ProcessingNumberParameterType
        low, high = parameter.limits
        data_type = number.Double if kind is Kind.NUMBER else number.Integer
        return QgsProcessingParameterNumber(name, label, data_type, minValue=low, maxValue=high)
    if kind is Kind.FILE:
        return QgsProcessingParameterFile(name, label, fileFilter=file_filter)
    if kind is Kind.FOLDER:
        return _folder(name, label, optional=not parameter.required)
    if kind is Kind.NEW_FILE:
        return QgsProcessingParameterFileDestination(name, label, file_filter)
    if kind is Kind.NEW_VECTOR:
        geometry = _Source.VectorAnyGeometry if parameter.any_geometry else _Source.VectorPolygon
        return QgsProcessingParameterVectorDestination(name, label, geometry)
    return _PLAIN[kind](name, label)
