"""Compose ONNX graphs node by node, without torch."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ...core.arrays import Array

OPSET = 17
_IR_VERSION = 8

# A tensor's name, or a constant. Floats become float32, and integers int64.
type Operand = str | float | Sequence[int] | Array


class GraphBuilder:
    """Collects inputs and nodes. Each method returns the name of the tensor that it adds."""

    def __init__(self) -> None:
        graph = helper.make_graph([], "habitrace", [], [])
        opsets = [helper.make_opsetid("", OPSET)]
        self._model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        self._graph = self._model.graph

    def add_input(
        self, name: str, shape: Sequence[int | str], data_type: int = onnx.TensorProto.FLOAT
    ) -> str:
        """Declare an input. A string in `shape` names a free axis."""
        self._graph.input.append(helper.make_tensor_value_info(name, data_type, shape))
        return name

    def add_node(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        """Apply an operator that has one output."""
        inputs = [self._add_operand(operand) for operand in operands]
        name = f"{operator}_{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def add_model(self, path: Path, input_name: str) -> onnx.GraphProto:
        """Inline a single-input model, and return its graph with the tensor names used here."""
        graph = onnx.load(path).graph
        onnx.compose.add_prefix_graph(graph, f"model_{len(self._graph.node)}/", inplace=True)
        self._graph.node.append(helper.make_node("Identity", [input_name], [graph.input[0].name]))
        self._graph.node.extend(graph.node)
        self._graph.initializer.extend(graph.initializer)
        return graph

    def serialize(
        self,
        outputs: Mapping[str, str],
        shape: Sequence[int] | None = None,
        data_type: int = onnx.TensorProto.FLOAT,
        metadata: Mapping[str, str] | None = None,
    ) -> bytes:
        """Finish the model. `outputs` maps each public name to a tensor of `shape`."""
        for name, tensor in outputs.items():
            self._graph.node.append(helper.make_node("Identity", [tensor], [name]))
            self._graph.output.append(helper.make_tensor_value_info(name, data_type, shape))
        helper.set_model_props(self._model, dict(metadata or {}))
        return self._model.SerializeToString()

    def _add_operand(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        values = np.asarray(operand)
        values = values.astype(np.float32 if values.dtype.kind == "f" else np.int64)
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(values, name))
        return name
