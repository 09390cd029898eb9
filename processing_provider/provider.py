"""The entry in the Processing Toolbox."""

from __future__ import annotations

from qgis.core import QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..about import ROOT
from ..steps.catalogue import STEPS
from ..steps.schema import SUFFIXES, Kind
from .algorithm import StepAlgorithm

PAPER_MODELS = ROOT / "processing_provider" / "papers"


class HabiTraceProvider(QgsProcessingProvider):
    """Offers one algorithm for each step, and a Model Designer model for each paper."""

    def id(self) -> str:
        return "habitrace"

    def name(self) -> str:
        return "HabiTrace"

    def svgIconPath(self) -> str:
        return str(ROOT / "icons" / "habitrace.svg")

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def loadAlgorithms(self) -> None:
        for step in STEPS.values():
            self.addAlgorithm(StepAlgorithm(step))
        for path in sorted(PAPER_MODELS.glob("*.model3")):
            model = QgsProcessingModelAlgorithm()
            model.fromFile(str(path))
            self.addAlgorithm(model)

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return list(SUFFIXES[Kind.NEW_RASTER])

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return list(SUFFIXES[Kind.NEW_VECTOR])

    def supportsNonFileBasedOutput(self) -> bool:
        return False
