"""The one way in which networks become ONNX."""

import warnings
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .export.graph_builder import OPSET


def export_onnx(
    network: nn.Module,
    inputs: dict[str, Tensor],
    outputs: Sequence[str],
    free_axes: dict[str, dict[int, str]],
    target: Any,
) -> None:
    """Trace a network on example inputs, into a path or a buffer."""
    with warnings.catch_warnings():
        # The newer exporter needs more packages, and takes seconds where this takes none.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            target,
            dynamo=False,
            opset_version=OPSET,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=free_axes,
        )
