"""The backbones and imported classifiers on this computer."""

from pathlib import Path

from ...progress import Progress
from ..library import Library

NETWORK = "network.onnx"
PROCESSOR, THRESHOLDS = "preprocessor_config.json", "threshold.json"


def _export_backbone(source: Path, folder: Path, progress: Progress) -> None:
    from .dinov2 import store_backbone

    store_backbone(source, folder)


def _export_classifier(source: Path, folder: Path, progress: Progress) -> None:
    from .importing import import_classifier

    import_classifier(source, folder / NETWORK, progress)


BACKBONES = Library("DINOv2 backbone", "facebook/dinov2-base", 1, _export_backbone)
CLASSIFIERS = Library(
    "classifier", "microsoft/resnet-50", 1, _export_classifier, (PROCESSOR,), (THRESHOLDS,)
)
