"""Variations that close the gap between photos from the ground and a drone's view.

The levels are the five experiments of "Using Citizen Science Data as Pre-Training for
Semantic Segmentation of High-Resolution UAV Images", each of which adds to the one before.
"""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter
from scipy.signal import fftconvolve

from ..arrays import Array
from .pictures import Source
from .view import View, planes

LEVELS = ("none", "basic", "rotation", "perspective", "distortion", "full")
# All warps are joined into one, through a mesh of this many cells a side.
_MESH_CELLS = 4
# Blurs are stated for an input of this size, and scale with it.
_USUAL_SIDE_PX = 256
_CHANCE, _BLUR_CHANCE = 0.5, 0.2

_Rng = np.random.Generator


def augmented(source: Source, view: View, level: str, keep_whole: bool, rng: _Rng) -> Array:
    """Return a varied copy for a square view, as (3, side, side) bytes.

    With `keep_whole`, little is cropped away, since a label may rest on any corner.
    """
    image, side_px = source.open(view.least_px), view.width_px
    if not (depth := LEVELS.index(level)):
        return view.of(image)
    image = _warped(_cropped(image, side_px, keep_whole, rng), depth, rng)
    image = _jittered(image, rng) if rng.random() < _CHANCE else image
    scale = side_px / _USUAL_SIDE_PX
    for first_depth, choices in _SOFTENINGS:
        if depth >= first_depth and rng.random() < _BLUR_CHANCE:
            image = choices[rng.integers(len(choices))](image, scale, rng)
    return planes(image)


def _cropped(image: Image.Image, side_px: int, keep_whole: bool, rng: _Rng) -> Image.Image:
    size = np.array(image.size)
    if keep_whole:
        sides = size * rng.uniform(0.9, 1, 2)
    else:
        stretch = np.exp(rng.uniform(-0.14, 0.14) * np.array([1, -1]))
        sides = np.minimum(size.min() * np.sqrt(rng.uniform(0.4, 1)) * stretch, size)
    left, top = corner = rng.random(2) * (size - sides)
    right, bottom = np.minimum(corner + sides, size)
    return image.resize((side_px, side_px), Image.Resampling.BICUBIC, (left, top, right, bottom))


def _warped(image: Image.Image, depth: int, rng: _Rng) -> Image.Image:
    side = image.width
    steps = np.linspace(-1, 1, _MESH_CELLS + 1)
    points = np.stack(np.meshgrid(steps, steps), -1) * (int(rng.choice([-1, 1])), 1)
    for first_depth, choices in _WARPS:
        if depth >= first_depth and rng.random() < _CHANCE:
            points = choices[rng.integers(len(choices))](points, rng)
    # Mirrored, so that the corners that a warp brings in are ground and not black.
    margin = side // 2
    mirrored = np.pad(np.asarray(image), ((margin, margin), (margin, margin), (0, 0)), "symmetric")
    at = ((points + 1) / 2 * side + margin).clip(0, side + 2 * margin)
    edges = np.rint((steps + 1) / 2 * side).astype(int).tolist()
    mesh = [
        (
            (edges[col], edges[row], edges[col + 1], edges[row + 1]),
            (*at[row, col], *at[row + 1, col], *at[row + 1, col + 1], *at[row, col + 1]),
        )
        for row in range(_MESH_CELLS)
        for col in range(_MESH_CELLS)
    ]
    return Image.fromarray(mirrored).transform(
        image.size, Image.Transform.MESH, mesh, Image.Resampling.BICUBIC
    )


def _shift_scale_rotate(points: Array, rng: _Rng) -> Array:
    angle = rng.uniform(-np.pi, np.pi)  # A view from above has no upright.
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return points @ turn * rng.uniform(0.9, 1.1) + rng.uniform(-0.125, 0.125, 2)


def _perspective(points: Array, rng: _Rng) -> Array:
    return points / (1 + points @ rng.uniform(-0.1, 0.1, 2))[..., None]


def _optical_distortion(points: Array, rng: _Rng) -> Array:
    return points * (1 + rng.uniform(-0.08, 0.08) * np.square(points).sum(-1, keepdims=True))


def _grid_distortion(points: Array, rng: _Rng) -> Array:
    return points + rng.uniform(-0.06, 0.06, points.shape)


def _jittered(image: Image.Image, rng: _Rng) -> Image.Image:
    for quality in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        image = quality(image).enhance(rng.uniform(0.8, 1.2))
    hue, *others = image.convert("HSV").split()
    shifted = np.roll(np.arange(256), rng.integers(-8, 9)).tolist()
    return Image.merge("HSV", [hue.point(shifted), *others]).convert("RGB")


def _blur(image: Image.Image, scale: float, rng: _Rng) -> Image.Image:
    return image.filter(ImageFilter.BoxBlur(rng.uniform(1, 3) * scale))


def _median_blur(image: Image.Image, scale: float, rng: _Rng) -> Image.Image:
    return image.filter(ImageFilter.MedianFilter(3))


def _motion_blur(image: Image.Image, scale: float, rng: _Rng) -> Image.Image:
    angle = rng.uniform(0, np.pi)

    def streak(x: Array, y: Array) -> Array:
        return (1 - np.abs(x * np.sin(angle) - y * np.cos(angle))).clip(0)

    return _smeared(image, rng.uniform(1, 4) * scale, streak)


def _defocus(image: Image.Image, scale: float, rng: _Rng) -> Image.Image:
    return _smeared(image, rng.uniform(1.5, 5) * scale, lambda x, y: np.ones_like(x))


def _smeared(
    image: Image.Image, radius_px: float, shape: Callable[[Array, Array], Array]
) -> Image.Image:
    """Spread each pixel over a shape, cut off at a radius."""
    reach = int(radius_px) + 1
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1].astype(np.float32)
    kernel = shape(x, y) * (radius_px + 1 - np.hypot(x, y)).clip(0, 1)
    padded = np.pad(np.asarray(image, np.float32), ((reach,) * 2, (reach,) * 2, (0, 0)), "edge")
    smeared = fftconvolve(padded, (kernel / kernel.sum())[..., None], "valid", axes=(0, 1))
    return Image.fromarray(np.rint(smeared).clip(0, 255).astype(np.uint8))


def _fog(image: Image.Image, scale: float, rng: _Rng) -> Image.Image:
    density = Image.fromarray(rng.integers(0, 80, (3, 3), np.uint8))
    white = Image.new("RGB", image.size, "white")
    return Image.composite(white, image, density.resize(image.size, Image.Resampling.BICUBIC))


# The level from which each applies. Where there are two, one or the other is used.
_WARPS = (
    (2, [_shift_scale_rotate]),
    (3, [_perspective]),
    (4, [_optical_distortion, _grid_distortion]),
)
_SOFTENINGS = ((1, [_blur]), (4, [_motion_blur, _median_blur]), (5, [_defocus]), (5, [_fog]))
