"""Save a forest as one ONNX file."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from ...about import version
from ...core.arrays import Array
from ...core.classes import Legend
from ...core.sensors.familiarity import Familiarity
from ...core.sensors.forests import Forest
from ...core.sensors.stack import FeatureStack
from ...errors import UserError
from ..card import METADATA_KEY, ModelCard

MAX_NODES = 30_000_000
_OPSETS = {"": 17, "ai.onnx.ml": 3}
_IR_VERSION = 8


def pixel_card(
    stack: FeatureStack, legend: Legend, resolution_m: float | None, **origin: object
) -> ModelCard:
    """Describe a model that takes a stack's features as they now are."""
    return ModelCard(
        classes=legend,
        bands=stack.band_names,
        scaling={},
        resolution_m=resolution_m,
        margin_px=1,
        output_stride=1,
        size_multiple=1,
        task="forest",
        features=stack.recipe,
        origin={"habitrace": version(), "imagery": [stack.name], **origin},
    )


def save_forest(path: Path, forest: Forest, seen: Familiarity, card: ModelCard) -> None:
    """The graph turns [N, features] into class probabilities, and into how strange each row is."""
    if sum(tree.tree_.node_count for tree in forest.trees) > MAX_NODES:
        raise UserError("The forest is too large for one model file. Use SEARCH=quick.")
    constants = {
        "centre": seen.centre,
        "scale": seen.scale,
        "examples": -2 * seen.examples.T,
        "example_squares": np.square(seen.examples).sum(axis=1),
    }
    node = helper.make_node
    nodes = [
        node("IsNaN", ["features"], ["missing"]),
        node("Where", ["missing", "centre", "features"], ["filled"]),
        _ensemble(forest),
        node("Sub", ["filled", "centre"], ["centred"]),
        node("Mul", ["centred", "scale"], ["scaled"]),
        node("Gemm", ["scaled", "examples", "example_squares"], ["gaps"]),
        node("ReduceMin", ["gaps"], ["nearest"], axes=[1]),
        node("ReduceSumSquare", ["scaled"], ["squares"], axes=[1]),
        node("Add", ["nearest", "squares"], ["strangeness"]),
    ]
    widths = {"features": len(forest.fill), "probabilities": len(forest.ids), "strangeness": 1}
    ends = [
        helper.make_tensor_value_info(k, TensorProto.FLOAT, ["n", n]) for k, n in widths.items()
    ]
    arrays = [numpy_helper.from_array(v.astype(np.float32), k) for k, v in constants.items()]
    model = helper.make_model(
        helper.make_graph(nodes, "forest", ends[:1], ends[1:], arrays),
        opset_imports=[helper.make_opsetid(*item) for item in _OPSETS.items()],
        ir_version=_IR_VERSION,
    )
    helper.set_model_props(model, {METADATA_KEY: card.to_json()})
    path.write_bytes(model.SerializeToString())


def _ensemble(forest: Forest) -> onnx.NodeProto:
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["filled"],
        ["probabilities"],
        domain="ai.onnx.ml",
        n_targets=len(forest.ids),
        aggregate_function="AVERAGE",
    )
    trees = [_attributes(number, tree) for number, tree in enumerate(forest.trees)]
    for name, first in trees[0].items():
        # make_attribute would test the type of each of millions of values.
        field = {"i": "ints", "f": "floats", "S": "strings"}[first.dtype.kind]
        attribute = node.attribute.add(name=name, type=field.upper())
        for tree in trees:
            getattr(attribute, field).extend(tree[name].tolist())
    return node


def _attributes(number: int, tree: Any) -> dict[str, Array]:
    nodes = tree.tree_
    is_leaf = nodes.children_left < 0
    leaves, columns = np.nonzero(nodes.value[:, 0] * is_leaf[:, None])
    # Rounded up, a threshold could land on the very value that it was meant to lie under.
    thresholds = nodes.threshold.astype(np.float32)
    lower = np.nextafter(thresholds, np.float32(-np.inf))
    return {
        "nodes_treeids": np.full(nodes.node_count, number),
        "nodes_nodeids": np.arange(nodes.node_count),
        "nodes_featureids": nodes.feature.clip(min=0),
        "nodes_modes": np.where(is_leaf, b"LEAF", b"BRANCH_LEQ"),
        "nodes_values": np.where(thresholds > nodes.threshold, lower, thresholds),
        "nodes_truenodeids": nodes.children_left.clip(min=0),
        "nodes_falsenodeids": nodes.children_right.clip(min=0),
        "target_treeids": np.full(len(leaves), number),
        "target_nodeids": leaves,
        "target_ids": tree.classes_[columns],
        "target_weights": nodes.value[leaves, 0, columns],
    }
