"""The feature classifier's layers, as ONNX nodes.

Fitting, mapping and the saved model all run these nodes. A feature map is (rows, cols, channels),
and covers one square window.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from ...core.arrays import Array
from ...core.classification.view import PATCH_PX
from ..card import WindowLayout
from ..export.graph_builder import GraphBuilder, Operand
from .backbones import BackbonePaths

# A multiple of DINOv2's patch and of MobileNetV4's deepest stride.
WINDOW_PX = 336
WINDOW_LAYOUT = WindowLayout(WINDOW_PX, step_px=288, rim_px=8, fades=True)
_CNN_STRIDES = (4, 8, 16)
_TEXTURE_FLOOR = 0.004
_NEIGHBOUR_OFFSETS = [
    (row * distance, col * distance)
    for distance in (1, 2)
    for row in (-1, 0, 1)
    for col in (-1, 0, 1)
    if row or col
]


class Level(NamedTuple):
    """A feature map of a block. Its cell i is centred at pixel `origin_px + i * stride_px`."""

    block: str
    stride_px: int
    origin_px: float

    def locate(self, positions_px: Array) -> Array:
        """Convert positions in a window to fractional cell indices."""
        indices = (positions_px - self.origin_px) / self.stride_px
        return indices.clip(0, WINDOW_PX // self.stride_px - 1)


class Projection(NamedTuple):
    """An affine map from a block's concatenated levels: the sum of level @ matrix, plus `bias`."""

    matrices: dict[Level, Array]
    bias: Array


# A strided convolution centres its cell on the first pixel of the stride, not on its middle.
BACKBONE_LEVELS = (
    *(Level("cnn", stride, 0.5) for stride in _CNN_STRIDES),
    Level("enlarged_cnn", 4, 0.75),
    Level("enlarged_cnn", 4, 0.25),
    Level("enlarged_cnn", 8, 0.25),
    Level("middle_tokens", PATCH_PX, PATCH_PX / 2),
    Level("final_tokens", PATCH_PX, PATCH_PX / 2),
)


def add_backbones(
    graph: GraphBuilder, pixels: str, band_count: int, paths: BackbonePaths
) -> list[str]:
    """Return a float16 map for each of `BACKBONE_LEVELS`, from the first three bands."""
    colours = graph.add_node("Gather", pixels, [i % band_count for i in range(3)], axis=1)
    enlarged = graph.add_node("Resize", colours, "", np.array([1.0, 1, 2, 2]), mode="linear")
    planes = [
        output.name
        for image in (colours, enlarged)
        for output in graph.add_model(paths.cnn, image).output
    ]
    planes[3] = _add_pooling(graph, planes[3], 2)
    maps = [_add_channels_last(graph, name) for name in planes]
    transformer = graph.add_model(paths.transformer, colours)
    # Each layer has two normalisations. The middle layer keeps texture that the last one discards.
    normalised = [n.output[0] for n in transformer.node if n.op_type == "LayerNormalization"]
    side = WINDOW_PX // PATCH_PX
    for tokens in (normalised[len(normalised) // 2], normalised[-1]):
        patches = graph.add_node("Slice", tokens, [1], [side**2 + 1], [1])
        maps.append(graph.add_node("Reshape", patches, [side, side, -1]))
    return [graph.add_node("Cast", name, to=TensorProto.FLOAT16) for name in maps]


def get_filter_levels(cell_px: int) -> tuple[Level, Level]:
    """Return the levels of the maps that `add_filters` gives."""
    return Level("spectral", cell_px, cell_px / 2), Level("filters", cell_px, cell_px / 2)


def add_filters(graph: GraphBuilder, pixels: str, cell_px: int) -> list[str]:
    """Return the band means of each cell, and those with its texture and its surroundings."""
    bands = graph.add_node("Transpose", pixels, perm=[1, 0, 2, 3])
    means = _add_pooling(graph, bands, cell_px)
    planes = [means, *(_add_blur(graph, means, sigma) for sigma in (1, 2.5, 8))]
    for stride in (n for n in (1, 2, 4) if n <= cell_px):
        image = _add_pooling(graph, bands, stride)
        detail = graph.add_node("Abs", graph.add_node("Sub", image, _add_blur(graph, image, 1)))
        detail = _add_pooling(graph, detail, cell_px // stride)
        for sigma in (0.7, 2.5):
            energy = graph.add_node("Add", _add_blur(graph, detail, sigma), _TEXTURE_FLOOR)
            planes.append(graph.add_node("Log", energy))
    return [
        graph.add_node("Transpose", graph.add_node("Squeeze", name, [1]), perm=[1, 2, 0])
        for name in (means, graph.add_node("Concat", *planes, axis=0))
    ]


def add_embedding(
    graph: GraphBuilder, maps: Mapping[Level, str], projections: Sequence[Projection], cell_px: int
) -> str:
    """Project each block, resample it to the cells, and return the (cells, components) result."""
    side, blocks = WINDOW_PX // cell_px, []
    for projection in projections:
        terms: list[Operand] = [projection.bias]
        for level, matrix in projection.matrices.items():
            values = graph.add_node("Cast", maps[level], to=TensorProto.FLOAT)
            values = graph.add_node("MatMul", values, matrix)
            if level[1:] != (cell_px, cell_px / 2):
                count = WINDOW_PX // level.stride_px
                indices = level.locate((np.arange(side) + 0.5) * cell_px)
                bilinear = (1 - np.abs(indices[:, None] - np.arange(count))).clip(min=0)
                rows = graph.add_node("MatMul", bilinear, graph.add_node("Flatten", values))
                rows = graph.add_node("Reshape", rows, [side, count, -1])
                values = graph.add_node("MatMul", bilinear, rows)
            terms.append(values)
        blocks.append(graph.add_node("Sum", *terms))
    return graph.add_node("Reshape", graph.add_node("Concat", *blocks, axis=2), [side**2, -1])


def add_kernel_head(
    graph: GraphBuilder, embedding: str, landmarks: Array, coefficients: Operand, cell_px: int
) -> str:
    """Return (scores, 1, rows, cols): exp(-|embedding - landmark|²) @ `coefficients`."""
    products = graph.add_node("Gemm", embedding, 2 * landmarks.T, -np.square(landmarks).sum(axis=1))
    norms = graph.add_node("ReduceSumSquare", embedding, axes=[1])
    kernel = graph.add_node("Exp", graph.add_node("Sub", products, norms))
    scores = graph.add_node("Transpose", graph.add_node("MatMul", kernel, coefficients))
    side = WINDOW_PX // cell_px
    return graph.add_node("Reshape", scores, [-1, 1, side, side])


def add_smoothing(
    graph: GraphBuilder, scores: str, spectral_map: str, band_scales: Array, pass_count: int
) -> str:
    """Average scores over neighbours, weighted by exp(-|band differences * `band_scales`|²)."""
    if not pass_count:
        return scores
    shifts = np.zeros((1 + len(_NEIGHBOUR_OFFSETS), 1, 5, 5))
    for index, (row, col) in enumerate([(0, 0), *_NEIGHBOUR_OFFSETS]):
        shifts[index, 0, 2 + row, 2 + col] = 1
    scaled = graph.add_node("Mul", spectral_map, band_scales)
    bands = graph.add_node("Unsqueeze", graph.add_node("Transpose", scaled, perm=[2, 0, 1]), [1])
    differences = _add_convolution(graph, bands, shifts - shifts[0])
    distances = graph.add_node("ReduceSumSquare", differences, axes=[0])
    affinity = graph.add_node("Softmax", graph.add_node("Neg", distances), axis=1)
    for _ in range(pass_count):
        weighted = graph.add_node("Mul", _add_convolution(graph, scores, shifts), affinity)
        scores = graph.add_node("ReduceSum", weighted, [1])
    return scores


def add_softmax(graph: GraphBuilder, scores: str, scale: float, bias: Array) -> str:
    """Return (1, classes, rows, cols) probabilities from the logits `scale` * scores + `bias`."""
    logits = graph.add_node("Add", graph.add_node("Mul", scores, scale), bias.reshape(-1, 1, 1, 1))
    return graph.add_node("Softmax", graph.add_node("Transpose", logits, perm=[1, 0, 2, 3]), axis=1)


def _add_channels_last(graph: GraphBuilder, planes: str) -> str:
    return graph.add_node("Squeeze", graph.add_node("Transpose", planes, perm=[0, 2, 3, 1]), [0])


def _add_pooling(graph: GraphBuilder, planes: str, stride: int) -> str:
    if stride == 1:
        return planes
    return graph.add_node("AveragePool", planes, kernel_shape=[stride] * 2, strides=[stride] * 2)


def _add_blur(graph: GraphBuilder, planes: str, sigma: float) -> str:
    radius = math.ceil(2.5 * sigma)
    kernel = np.exp(-0.5 * np.square(np.arange(-radius, radius + 1) / sigma))
    for shape in ((1, 1, 1, -1), (1, 1, -1, 1)):
        planes = _add_convolution(graph, planes, (kernel / kernel.sum()).reshape(shape))
    return planes


def _add_convolution(graph: GraphBuilder, planes: str, kernels: Array) -> str:
    """Convolve (n, 1, rows, cols) planes, repeating their edges."""
    pads = [0, 0, kernels.shape[2] // 2, kernels.shape[3] // 2] * 2
    return graph.add_node("Conv", graph.add_node("Pad", planes, pads, mode="edge"), kernels)
