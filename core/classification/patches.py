"""Pseudo-labels from patch tokens: the backbone sees each pixel twice, not 45 times."""

import math
import tempfile

import numpy as np
from scipy.ndimage import gaussian_filter

from ..arrays import Array
from ..geo.grid import Grid, Window
from ..raster.upsampling import upsample
from .view import PATCH_PX
from .windows import Lattice

# Tokens are noisier than whole windows, so they are blurred by this share of a window.
_SMOOTHING = 0.1


class PatchScores:
    """The class scores of every token on an image.

    A token takes on some of its window's class. So a second layer of windows lies across
    the seams of the first, and the two are averaged.
    """

    def __init__(self, grid: Grid, window_px: int, side_px: int, ids: list[int]) -> None:
        """`side_px` is a window's size as the classifier gets it."""
        self._ids, self._side = ids, side_px // PATCH_PX
        nothing = np.empty(0, int)
        plain = Lattice(grid, side_px / window_px, side_px, nothing, nothing)
        resized = plain.resized
        self._cells_per_px = np.array(resized.shape[::-1]) / grid.shape[::-1] / PATCH_PX
        # The second layer ends with the last seam.
        self.lattices = [
            plain._replace(
                cols=np.arange(-offset_px, resized.width - offset_px, side_px),
                rows=np.arange(-offset_px, resized.height - offset_px, side_px),
            )
            for offset_px in (0, self._side // 2 * PATCH_PX)
        ]
        # On disk, as a lagoon has millions of tokens. The last channel sums the weights.
        rows, cols = (math.ceil(n / PATCH_PX) + 2 * self._side for n in resized.shape)
        with tempfile.TemporaryFile() as file:
            self._sums = np.memmap(file, np.float16, "w+", shape=(rows, cols, len(ids) + 1))

    def opinion(self, valid: Array, outputs: list[Array]) -> Array:
        """Return what to record of a window: its tokens, by how much of each is imagery."""
        side = self._side
        weights = np.ones((side, side, 1), np.float32)
        if not valid.all():
            weights[..., 0] = valid.reshape(side, PATCH_PX, side, PATCH_PX).mean(axis=(1, 3))
        return np.dstack([outputs[1].reshape(side, side, -1) * weights, weights])

    def add(self, lattice: int, row: int, col: int, opinion: Array) -> None:
        """Record one window."""
        side, layer = self._side, self.lattices[lattice]
        top, left = layer.rows[row] // PATCH_PX + side, layer.cols[col] // PATCH_PX + side
        self._sums[top : top + side, left : left + side] += opinion

    def labels(self, tile: Window) -> tuple[Array, Array]:
        """Return each pixel's class, and that class's score."""
        sigma = _SMOOTHING * self._side
        cols, rows = (
            (np.arange(first, first + count) + 0.5) * scale + self._side
            for first, count, scale in zip(tile[:2], tile[2:], self._cells_per_px, strict=True)
        )
        cells = Window.around(np.array([[cols[0], rows[0]], [cols[-1], rows[-1]]]))
        cells = cells.grown(math.ceil(4 * sigma) + 1).clipped(
            Window(0, 0, *self._sums.shape[1::-1])
        )
        sums = np.ascontiguousarray(np.moveaxis(self._sums[cells.slices], -1, 0), np.float32)
        sums = gaussian_filter(sums, sigma, mode="constant", axes=(1, 2))
        scores = sums[:-1] / np.maximum(sums[-1], 1e-12)
        winner, confidence, _ = upsample(
            scores,
            self._ids,
            cols - cells.col,
            rows - cells.row,
            confidence=True,
            probabilities=False,
        )
        return winner, np.minimum(np.asarray(confidence), 1)
