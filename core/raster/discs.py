"""Filters over a disc on the ground, whatever the shape of the pixels."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import DTypeLike
from scipy import fft

from ..arrays import Array
from ..geo.grid import Grid

# Keeps a pixel that lies exactly on the rim inside, whatever the rounding.
_RIM = 1 + 1e-9


def reach_px(grid: Grid, radius_m: float) -> int:
    """Return how many pixels a disc extends from its centre, at most."""
    per_metre = np.linalg.norm(np.linalg.inv(grid.central_metres()), axis=1)
    return math.floor(radius_m * _RIM * per_metre.max())


def disc(grid: Grid, radius_m: float) -> Array:
    """Return a square mask of the pixels whose centres lie within a radius of the middle one's."""
    offsets = np.arange(-reach_px(grid, radius_m), reach_px(grid, radius_m) + 1)
    east, north = (x * offsets + y * offsets[:, None] for x, y in grid.central_metres())
    return np.hypot(east, north) <= radius_m * _RIM


def sums_over(planes: Array, discs: Sequence[Array], margin: int) -> Iterator[Array]:
    """Add up (n, rows, cols) values over each disc, leaving off a margin that holds them all."""
    rows, cols = planes.shape[1:]
    shape = tuple(fft.next_fast_len(side, real=True) for side in (rows, cols))
    spectrum = fft.rfft2(planes, shape)
    for mask in discs:
        product = spectrum * _spectrum(mask.tobytes(), shape, planes.dtype)
        down = fft.ifft(product, axis=1, overwrite_x=True)[:, margin : rows - margin]
        yield fft.irfft(down, shape[1])[..., margin : cols - margin]


@lru_cache(maxsize=24)
def _spectrum(mask: bytes, shape: tuple[int, ...], kind: DTypeLike) -> Array:
    """Transform a disc. Around the origin it is symmetric, so the result is real."""
    side = math.isqrt(len(mask))
    padded = np.zeros(shape)
    padded[:side, :side] = np.frombuffer(mask, bool).reshape(side, side)
    return fft.rfft2(np.roll(padded, -(side // 2), (0, 1))).real.astype(kind)


def combined_over(
    planes: Array, discs: Sequence[Array], margin: int, combine: np.ufunc
) -> list[Array]:
    """Like `sums_over`, as a list, for a maximum or another operation that ignores repeats.

    A disc is a stack of runs, and each length of run is made from a shorter one in one pass. So
    the work grows with the radius, and not with its square.
    """
    rows, cols = (side - 2 * margin for side in planes.shape[1:])
    found = [planes[:, margin : margin + rows, margin : margin + cols].copy() for _ in discs]
    runs = sorted(
        (int(row.sum()), number, corner + down, corner + int(row.argmax()))
        for number, mask in enumerate(discs)
        for corner in [margin - len(mask) // 2]
        for down, row in enumerate(mask)
        if row.any()
    )
    covered = 1
    for length, number, top, left in runs:
        while covered < length:
            step = min(covered, length - covered)
            planes, covered = combine(planes[..., :-step], planes[..., step:]), covered + step
        combine(found[number], planes[:, top : top + rows, left : left + cols], out=found[number])
    return found
