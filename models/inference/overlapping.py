"""Run a network that only knows windows of one size, and average where they overlap."""

import math
import threading
from collections import OrderedDict

import numpy as np

from ...core.arrays import Array
from ...core.geo.grid import Window
from ..card import WindowLayout
from .model import Runtime
from .tiling import Piece, Scene

_KEPT_BYTES = 256 * 2**20


class OverlappingWindows:
    """The windows lie on one lattice, from the image's corner. Any thread may call it."""

    def __init__(self, runtime: Runtime, scene: Scene, layout: WindowLayout) -> None:
        self._runtime, self._scene, self._layout = runtime, scene, layout
        self._weights = _weights(layout, scene.card.output_stride)
        # A window on the border of a tile serves the next tile too.
        self._kept: OrderedDict[Window, Array] = OrderedDict()
        self._running = threading.Lock()

    def __call__(self, piece: Piece) -> Array:
        """Return the (classes, rows, cols) probabilities of a piece, where it is to be mapped."""
        card, whole = self._scene.card, piece.window
        shape = (whole.height // card.output_stride, whole.width // card.output_stride)
        sums, total = np.zeros((len(card.classes), *shape), np.float32), np.zeros(shape, np.float32)
        for window in self._windows_in(whole):
            own = window.within(whole)
            cells = Window(*(n // card.output_stride for n in own))
            if piece.needs(cells.grown(-(self._layout.rim_px // card.output_stride))):
                is_shared = window.clipped(whole.grown(-card.margin_px)) != window
                found = self._run(window, piece.pixels[:, *own.slices], is_shared)
                sums[:, *cells.slices] += found * self._weights
                total[cells.slices] += self._weights
        sums /= np.maximum(total, 1e-9)
        return sums

    def _windows_in(self, whole: Window) -> list[Window]:
        grid, (side, step, rim, _) = self._scene.model_grid, self._layout

        def starts(first: int, count: int, length: int) -> range:
            last = max(math.ceil((length + 2 * rim - side) / step), 0) * step - rim
            lowest = max(math.ceil((first + rim) / step), 0) * step - rim
            return range(lowest, min(first + count - side, last) + 1, step)

        cols = starts(whole.col, whole.width, grid.width)
        rows = starts(whole.row, whole.height, grid.height)
        return [Window(col, row, side, side) for row in rows for col in cols]

    def _run(self, window: Window, pixels: Array, is_shared: bool) -> Array:
        if not is_shared:
            return self._runtime(pixels)
        with self._running:
            if window not in self._kept:
                self._kept[window] = self._runtime(pixels)
            found = self._kept[window]
            if len(self._kept) * found.nbytes > _KEPT_BYTES:
                self._kept.popitem(last=False)
            return found


def _weights(layout: WindowLayout, stride: int) -> Array:
    """Return how much each of a window's cells counts."""
    centres = np.arange(stride / 2, layout.side_px, stride, dtype=np.float32)
    inside_px = np.minimum(centres, layout.side_px - centres) - layout.rim_px
    fade_px = (layout.side_px - 2 * layout.rim_px - layout.step_px) * layout.fades
    ramp = (inside_px / max(fade_px, 1e-3)).clip(0, 1)
    return np.outer(ramp, ramp)
