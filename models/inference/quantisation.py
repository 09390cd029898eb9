"""Derive an int8 copy of a network. Export calibrated it, by capping each activation."""

from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.raster.imagery import as_bytes
from .openvino_library import openvino, ops
from .weight_grid import RESNET_KERNEL, in_blocks, steps_of

# The kinds of convolution, and which axis of their weights runs over the outputs.
_OUTPUT_AXES = {"Convolution": 0, "ConvolutionBackpropData": 1}


def quantise(network: Any, packed: bool) -> Any:
    """Return an int8 copy. If `packed`, its input is what `pack` gives."""
    network = _take_packed_bytes(network.clone()) if packed else network.clone()
    convolutions = _nodes(network, *_OUTPUT_AXES)
    for floor, ceiling in _caps(network):
        low, high = (np.float32(_constant(node, 0)) for node in (floor, ceiling))
        # Signed bytes run from -128 to 127, which puts a level exactly on 0.
        low *= np.float32(128 / 127)
        levels = ops.fake_quantize(floor.input_value(1), low, high, low, high, 256)
        ceiling.output(0).replace(levels.output(0))
    for convolution in convolutions:
        weights = _constant(convolution, 1)
        axis = _OUTPUT_AXES[convolution.get_type_name()]
        step = steps_of(weights.swapaxes(0, axis)).swapaxes(0, axis)
        whole = ops.constant(np.rint(weights / step).astype(np.int8))
        restored = ops.multiply(ops.convert(whole, "f32"), step)
        convolution.input(1).replace_source_output(restored.output(0))
    network.validate_nodes_and_infer_types()
    return network


def can_quantise(network: Any) -> bool:
    """Tell whether a network has the caps and the plain weights that `quantise` relies on."""
    weights = [node.input_value(1).get_node() for node in _nodes(network, *_OUTPUT_AXES)]
    are_plain = all(node.get_type_name() == "Constant" for node in weights)
    return are_plain and not _nodes(network, "MatMul") and bool(weights and _caps(network))


def starts_as_resnet(network: Any) -> bool:
    """Tell whether the first layer is one that can take packed bytes."""
    first = _nodes(network, "Convolution")[0]
    settings = first.get_attributes()
    return (
        first.input_value(0).get_node().get_type_name() == "Parameter"
        and tuple(first.input_value(1).get_shape())[2:] == RESNET_KERNEL
        and (list(settings["strides"]), list(settings["pads_begin"])) == ([2, 2], [3, 3])
    )


def pack(pixels: Array) -> Array:
    """Turn (bands, H, W) pixels into bytes of shape (1, 4 × bands, H/2, W/2)."""
    bands, height, width = pixels.shape
    # Two neighbouring bytes are one 16-bit number, which splits faster than a stride does.
    pairs = np.ascontiguousarray(as_bytes(pixels)).view("<u2")
    packed = np.empty((bands, 2, 2, height // 2, width // 2), np.uint8)
    for row in range(2):
        np.copyto(packed[:, row, 0], pairs[:, row::2], casting="unsafe")
        np.right_shift(pairs[:, row::2], 8, out=packed[:, row, 1], casting="unsafe")
    return packed.reshape(1, 4 * bands, height // 2, width // 2)


def _take_packed_bytes(network: Any) -> Any:
    """Rewrite the first convolution over 2×2 blocks of pixels, with the same result.

    Int8 instructions are several times slower on three channels than on twelve, so
    that layer would otherwise take a third of the time.
    """
    first = _nodes(network, "Convolution")[0]
    weights = in_blocks(_constant(first, 1))
    packed = ops.parameter([1, weights.shape[1], -1, -1], np.uint8)
    planes = ops.convert(packed, "f32")
    unit = ops.fake_quantize(planes, *np.array([0, 255, 0, 1], np.float32), 256)
    first.output(0).replace(
        ops.convolution(unit, weights, [1, 1], [2, 2], [1, 1], [1, 1]).output(0)
    )
    return openvino.Model(network.get_results(), [packed])


def _caps(network: Any) -> list[tuple[Any, Any]]:
    """Return the two nodes that OpenVINO makes of each ONNX Clip: min(high, max(low, x))."""
    pairs = [(node.input_value(1).get_node(), node) for node in _nodes(network, "Minimum")]
    return [pair for pair in pairs if pair[0].get_type_name() == "Maximum"]


def _constant(node: Any, port: int) -> Array:
    return node.input_value(port).get_node().get_data()


def _nodes(network: Any, *kinds: str) -> list[Any]:
    return [node for node in network.get_ordered_ops() if node.get_type_name() in kinds]
