"""The one Processing algorithm class, which runs any step in a worker."""

from __future__ import annotations

import sys
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputHtml,
    QgsProcessingOutputNumber,
    QgsProcessingOutputRasterLayer,
    QgsProcessingOutputVectorLayer,
    QgsProcessingUtils,
)
from qgis.PyQt.QtCore import qVersion
from qgis.PyQt.QtGui import QIcon

from ..about import ROOT
from ..errors import UnreadableError, UserError
from ..steps.annotation import RefinerOptions
from ..steps.options import ClusterOptions
from ..steps.schema import SOURCES, Kind, Parameter, Product, Step
from ..steps.training import TrainingOptions
from ..translation import tr
from .inputs import is_empty, is_plain_file, worker_values
from .parameters import definitions
from .styling import style_when_loaded

_LAYER_HINTS = {
    Kind.NEW_RASTER: QgsProcessingUtils.LayerHint.Raster,
    Kind.NEW_VECTOR: QgsProcessingUtils.LayerHint.Vector,
}


class StepAlgorithm(QgsProcessingAlgorithm):
    """A step, as QGIS sees it."""

    def __init__(self, step: type[Step]) -> None:
        super().__init__()
        self._step = step
        self._values: dict[str, Any] = {}
        self._refused = ""

    def createInstance(self) -> StepAlgorithm:
        return StepAlgorithm(self._step)

    def name(self) -> str:
        return self._step.name

    def displayName(self) -> str:
        return tr(self._step.title)

    def group(self) -> str:
        return tr(self._step.group)

    def groupId(self) -> str:
        return self._step.group.lower().replace("-", "").replace(" ", "")

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ROOT / "icons" / f"{self.groupId()}.svg")

    def shortDescription(self) -> str:
        return tr(self._step.paragraphs()[0])

    def shortHelpString(self) -> str:
        import html  # Here, to keep QGIS's start short.

        return "\n".join(html.escape(tr(text), quote=False) for text in self._step.paragraphs())

    def initAlgorithm(self, config: dict[str, Any] | None = None) -> None:
        for definition in definitions(self._step):
            self.addParameter(definition)
        for name, label in self._step.figures.items():
            self.addOutput(QgsProcessingOutputNumber(name, tr(label)))
        for name, product in self._step.products.items():
            self.addOutput(_output_class(product)(name, tr(product.label)))

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        for name, parameter in self._step.parameters().items():
            value = parameters.get(name)
            if parameter.kind in SOURCES and is_plain_file(value, context):
                continue
            if not self.parameterDefinition(name).checkValueIsAcceptable(value, context):
                return False, _refusal(name, parameter, None if is_empty(value) else value)
        return True, ""

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        # Imported here, to keep QGIS's start short.
        from .copies import Copies
        from .proxy import proxy_variables

        self._copies, self._variables = Copies(context), proxy_variables()
        try:
            self._values = worker_values(self, self._step, parameters, context, self._copies)
        except UserError as error:
            # Raised from here, the cause would reach only the log and not a calling script.
            self._refused = str(error)
        return True

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        if self._refused:
            raise QgsProcessingException(self._refused)
        from ..worker.client import WorkerError
        from ..worker.process import Cancelled

        try:
            self._copies.write_planned(feedback)
            results = self._run(self._values, feedback)
        except (Cancelled, UserError, WorkerError, OSError) as error:
            problem = self._after_cancel() if feedback.isCanceled() else str(error)
            raise QgsProcessingException(problem) from None
        if self._step.is_on_photos(self._values):
            return results  # Folders of maps, which are too many to open.
        self._load_products(results, context)
        for name, parameter in self._step.parameters().items():
            if parameter.kind in _LAYER_HINTS and name in results:
                # QGIS knows a layer by its own spelling of the path.
                results[name] = self._values[name]
                style_when_loaded(results[name], context)
        return results

    def _run(self, values: dict[str, Any], feedback: QgsProcessingFeedback) -> dict[str, Any]:
        from ..worker.client import Caller, run_in_worker

        tell = {
            "progress": lambda fraction: feedback.setProgress(100 * fraction),
            "stage": feedback.setProgressText,
            "info": feedback.pushInfo,
            "warning": feedback.pushWarning,
        }
        facts = {"QGIS": f"{Qgis.version()}, Qt {qVersion()}, Python {sys.version.split()[0]}"}
        facts["QGIS's proxy"] = "in use" if self._variables else "none"
        caller, step = (
            Caller(self._variables, self._copies.originals, facts),
            self._step.bind(values),
        )
        try:
            return run_in_worker(
                step, lambda kind, own: tell[kind](own), feedback.isCanceled, caller
            )
        except UnreadableError as error:
            source = error.source
            is_given = _replaced(values, source, "") != values
            if not (is_given and (copy := self._copies.converted(source, feedback))):
                raise
        return self._run(_replaced(values, source, copy), feedback)

    def _after_cancel(self) -> str:
        if any(parameter.resumable for parameter in self._step.parameters().values()):
            return tr("Cancelled. Run it again to resume.")
        if issubclass(self._step, (TrainingOptions, ClusterOptions, RefinerOptions)):
            return tr("Cancelled. With the same settings, it goes on from where it stopped.")
        return tr("Cancelled. Nothing was written.")

    def _load_products(self, results: dict[str, Any], context: QgsProcessingContext) -> None:
        """Open the layers of an output folder, for which QGIS has no tick box."""
        layers = {
            n: p for n, p in self._step.products.items() if p.kind in _LAYER_HINTS and n in results
        }
        for position, (name, product) in enumerate(layers.items()):
            details = QgsProcessingContext.LayerDetails(
                tr(product.label), context.project(), name, _LAYER_HINTS[product.kind]
            )
            details.forceName = True
            details.layerSortKey = -position
            context.addLayerToLoadOnCompletion(results[name], details)
            style_when_loaded(results[name], context)


def _replaced(value: Any, old: str, new: str) -> Any:
    if isinstance(value, dict):
        return {name: _replaced(item, old, new) for name, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, old, new) for item in value]
    return new if value == old else value


def _output_class(product: Product) -> Any:
    if product.kind is Kind.NEW_RASTER:
        return QgsProcessingOutputRasterLayer
    if product.kind is Kind.NEW_VECTOR:
        return QgsProcessingOutputVectorLayer
    is_page = product.file_name.endswith(".html")
    return QgsProcessingOutputHtml if is_page else QgsProcessingOutputFile


def _refusal(name: str, parameter: Parameter, value: Any) -> str:
    """Say why a value is unacceptable, where QGIS would say only that it is."""
    try:
        parameter.convert(name, value)
    except UserError as error:
        return str(error)
    except TypeError:
        pass  # Not text, so the declaration has nothing to add.
    return tr("{}: {} was not found, or is not a {}.").format(name, value, tr(parameter.kind.value))
