"""The pretrained networks that the feature classifier reads, as set-up exports them."""

from pathlib import Path
from typing import NamedTuple

from ...progress import Progress
from ..classifier.library import NETWORK
from ..library import Library


class BackbonePaths(NamedTuple):
    """The ONNX files of MobileNetV4 and DINOv2."""

    cnn: Path
    transformer: Path


def _export_cnn(source: Path, output_directory: Path, progress: Progress) -> None:
    from ..networks.mobilenet import export_mobilenet  # It loads torch.

    export_mobilenet(source, output_directory / NETWORK)


CNN_BACKBONES = Library(
    "MobileNetV4 backbone", "timm/mobilenetv4_conv_small.e2400_r224_in1k", 1, _export_cnn
)
