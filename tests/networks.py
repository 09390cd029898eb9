"""Tiny ONNX networks whose answers are known: each pixel's class is its brightest band."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def write_network(path, *layers, shape=("N", 3, 64, 64), metadata=None, deepness=None):
    """A layer is an operator, its constant inputs, and a dict of its attributes."""
    nodes, constants, last = [], [], "pixels"
    for number, (kind, *rest) in enumerate(layers):
        attributes = rest.pop() if rest and isinstance(rest[-1], dict) else {}
        names = [f"constant_{number}_{n}" for n in range(len(rest))]
        constants += map(numpy_helper.from_array, rest, names, strict=True)
        nodes.append(
            helper.make_node(kind, [last, *names], [last := f"out_{number}"], **attributes)
        )
    tensors = [helper.make_tensor_value_info("pixels", TensorProto.FLOAT, shape)]
    graph = helper.make_graph(nodes, "tiny", tensors, [onnx.ValueInfoProto(name=last)], constants)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    model = onnx.shape_inference.infer_shapes(model)
    stated = {key: json.dumps(value) for key, value in (deepness or {}).items()}
    helper.set_model_props(model, stated | (metadata or {}))
    onnx.save(model, path)
    return path


def brightest(gain=10):
    return "Conv", gain * np.eye(3, dtype=np.float32)[:, :, None, None]


SOFTMAX = ("Softmax", {"axis": 1})
