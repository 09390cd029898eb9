"""MobileNetV4-small as a frozen feature extractor."""

from pathlib import Path

import timm
import torch
from safetensors.torch import load_file
from torch import nn

from .. import checkpoints, hub
from ..classifier.dinov2 import IMAGENET_MEAN, IMAGENET_STD, Normalise
from ..onnx_export import export_onnx

ARCHITECTURE = "mobilenetv4_conv_small"
_OUTPUT_NAMES = ("stride_4", "stride_8", "stride_16")


def export_mobilenet(checkpoint_directory: Path, output_path: Path) -> None:
    """Export a graph from [1, 3, H, W] pixels in 0..1 to the maps at strides 4, 8 and 16."""
    trunk = timm.create_model(ARCHITECTURE, features_only=True, out_indices=(1, 2, 3))
    with checkpoints.reading(checkpoint_directory):
        weights = load_file(checkpoint_directory / hub.WEIGHTS)
        trunk.load_state_dict({k: v for k, v in weights.items() if k in trunk.state_dict()})
    network = nn.Sequential(Normalise(IMAGENET_MEAN, IMAGENET_STD), trunk)
    free_axes = {
        name: {2: f"{name}_rows", 3: f"{name}_cols"} for name in ("pixels", *_OUTPUT_NAMES)
    }
    with torch.no_grad():
        example = {"pixels": torch.zeros(1, 3, 64, 64)}
        export_onnx(network, example, _OUTPUT_NAMES, free_axes, output_path)
