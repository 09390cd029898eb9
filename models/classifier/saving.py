"""Writing a classifier as one ONNX file that describes itself."""

import io
from pathlib import Path
from typing import Any

import onnx
import torch

from ...about import version
from ...core.classes import Legend
from ...core.classification.view import PATCH_PX, View
from ..card import METADATA_KEY, ModelCard
from ..onnx_export import export_onnx
from .heads import Heads

PROBABILITIES = "probabilities"
_PATCH_PROBABILITIES = "patch_probabilities"


def classifier_card(
    legend: Legend,
    task: str,
    view: View,
    has_patches: bool,
    thresholds: dict[str, float],
    origin: dict[str, Any],
    resolution_m: float | None = None,
) -> ModelCard:
    """Describe a classifier."""
    return ModelCard(
        classes=legend,
        bands=["red", "green", "blue"],
        scaling={"data_type": "uint8", "full_scale": 255.0},
        resolution_m=resolution_m,
        margin_px=0,
        output_stride=PATCH_PX * has_patches,
        size_multiple=PATCH_PX * has_patches,
        task=task,
        thresholds=thresholds,
        origin={"habitrace": version(), **origin},
        view=view._asdict(),
    )


def save_with_heads(path: Path, backbone: bytes, heads: Heads, card: ModelCard) -> None:
    """Join heads to an exported backbone, which is far quicker than exporting both."""
    model = onnx.load_model_from_string(backbone)
    width = next(heads.picture.parameters()).shape[1] // 2
    outputs, buffer = [PROBABILITIES, _PATCH_PROBABILITIES], io.BytesIO()
    free_axes = {
        "tokens": {0: "batch", 1: "n"},
        PROBABILITIES: {0: "batch"},
        _PATCH_PROBABILITIES: {0: "batch", 1: "patches"},
    }
    export_onnx(heads, {"tokens": torch.zeros(2, 5, width)}, outputs, free_axes, buffer)
    top = onnx.load_model_from_string(buffer.getvalue()).graph
    top = onnx.compose.add_prefix_graph(top, "head/", rename_inputs=False, rename_outputs=False)
    model.graph.node.extend(top.node)
    model.graph.initializer.extend(top.initializer)
    model.graph.output.pop()
    model.graph.output.extend(top.output)
    save(path, model, card)


def save(path: Path, model: onnx.ModelProto, card: ModelCard) -> None:
    """Write a graph with its card."""
    for output in model.graph.output:
        output.type.tensor_type.shape.dim[-1].dim_value = len(card.classes)
    onnx.helper.set_model_props(model, {METADATA_KEY: card.to_json()})
    path.write_bytes(model.SerializeToString())
