"""Save a network: one ONNX file to map with, and its weights to train further."""

import io
from collections.abc import Sequence
from pathlib import Path

import onnx
import safetensors.torch
import torch
from torch import nn

from ...core.labels.crop import Crop
from ..card import METADATA_KEY, ModelCard
from ..onnx_export import export_onnx
from .batch import Batch
from .segmenter import Segmenter


@torch.no_grad()
def save_model(path: Path, network: Segmenter, card: ModelCard, sample: Sequence[Crop]) -> None:
    """Write `path`, and a .safetensors file beside it. `sample` shows typical imagery."""
    pixels = Batch.of(sample, torch.device("cpu")).pixels
    exported = nn.Sequential(network.exportable(pixels), nn.Softmax(dim=1))
    buffer = io.BytesIO()
    free_axes = {
        "pixels": {0: "batch", 2: "height", 3: "width"},
        "probabilities": {0: "batch", 2: "rows", 3: "columns"},
    }
    free_axes = free_axes if network.takes_any_size else {}
    export_onnx(exported, {"pixels": pixels[:1]}, ["probabilities"], free_axes, buffer)
    proto = onnx.load_model_from_string(buffer.getvalue())
    proto.graph.output[0].type.tensor_type.shape.dim[1].dim_value = len(card.classes)
    metadata = {METADATA_KEY: card.to_json()}
    onnx.helper.set_model_props(proto, metadata)
    path.write_bytes(proto.SerializeToString())
    weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    path.with_suffix(".safetensors").write_bytes(safetensors.torch.save(weights, metadata))
