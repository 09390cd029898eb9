"""The 8-bit grid that export puts a convolution's weights on, and that int8 finds again.

Weights are (outputs, inputs, rows, cols), and each output has a step of its own.
"""

import numpy as np

from ...core.arrays import Array

# Processors without VNNI add the products of two neighbouring inputs in 16 bits. That overflows
# if their weights add up to more than 128 steps, and rounding can add one to each.
_PAIR_STEPS = 126
# So the largest weight is one of these numbers of steps.
_LARGEST_STEPS = np.arange(_PAIR_STEPS // 2 - 1, 128, dtype=np.float32)
_PROBED_WEIGHTS = 32
RESNET_KERNEL = (7, 7)


def on_grid(weights: Array) -> Array:
    """Round weights so that each kernel and each output keeps its sum.

    Neighbouring inputs are alike, so errors that cancel out do far less harm than the nearest
    values would.
    """
    fed = in_blocks(weights) if weights.shape[2:] == RESNET_KERNEL else weights
    pairs = np.add.reduceat(fed, range(0, fed.shape[1], 2), axis=1)
    step = np.maximum(_largest(fed), _largest(pairs)) / _PAIR_STEPS
    exact = weights / step
    whole = np.rint(exact)
    for axes in (2, 1):
        shape = (*exact.shape[:axes], -1)
        whole = _with_sums_of(exact.reshape(shape), whole.reshape(shape)).reshape(exact.shape)
    return np.asarray(whole * step)


def steps_of(weights: Array) -> Array:
    """Return the step that best fits each output's weights, as (outputs, 1, 1, 1)."""
    tried, flat = _largest(weights)[..., 0] / _LARGEST_STEPS, weights.reshape(len(weights), -1, 1)
    probed = flat[:, :: flat.shape[1] // _PROBED_WEIGHTS | 1] / tried
    best = np.abs(probed - np.rint(probed)).max(axis=1).round(2).argmin(axis=1)
    return np.take_along_axis(tried, best[:, None, None], axis=2)[..., None]


def in_blocks(weights: Array) -> Array:
    """Rewrite a ResNet's first kernels for an input of 2×2 blocks of pixels."""
    outputs, bands = weights.shape[:2]
    padded = np.pad(weights, ((0, 0), (0, 0), (1, 0), (1, 0)))
    blocks = padded.reshape(outputs, bands, 4, 2, 4, 2).transpose(0, 1, 3, 5, 2, 4)
    return np.ascontiguousarray(blocks.reshape(outputs, 4 * bands, 4, 4))


def _largest(weights: Array) -> Array:
    largest = np.abs(weights).max(axis=(1, 2, 3), keepdims=True)
    # OpenVINO leaves a layer in float32 if a dead channel's step is almost 0.
    return np.asarray(np.maximum(largest, max(largest.max() * 1e-4, 1e-12)))


def _with_sums_of(exact: Array, whole: Array) -> Array:
    """Round the closest calls the other way, until the sums along the last axis agree."""
    excess = np.rint((whole - exact).sum(axis=-1, keepdims=True))
    rank = ((exact - whole) * np.sign(excess)).argsort(axis=-1).argsort(axis=-1)
    return np.asarray(whole - np.sign(excess) * (rank < np.abs(excess)))
