"""Another model's opinion of some blocks of ground, surveyed or not."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array
from ..geo.grid import Window

Block = tuple[int, int, int]  # A site, a column and a row.
_ANCHOR_SPACING_CELLS = 4


class Hints:
    """(classes, cells, cells) probabilities for blocks of a lattice, which are 0 on nodata."""

    def __init__(self, blocks: Mapping[Block, Array], stride: int) -> None:
        self.blocks, self._stride = blocks, stride
        self._classes, self._side = next(iter(blocks.values())).shape[:2]

    def over(self, site: int, window: Window) -> Array:
        """Return (rows, cols, classes) probabilities for a window's cells, or 0 where none."""
        cells, side = Window(*(round(n / self._stride) for n in window)), self._side
        found = np.zeros((self._classes, cells.height, cells.width), np.float32)
        for col, row in cells.blocks(side):
            if (values := self.blocks.get((site, col, row))) is not None:
                block = Window(col * side, row * side, side, side)
                shared = block.clipped(cells)
                found[:, *shared.within(cells).slices] = values[:, *shared.within(block).slices]
        return np.moveaxis(found, 0, -1)

    def anchors(self) -> tuple[Array, Array, Array]:
        """Return the sites, (n, 2) pixel positions and likeliest channels of a sample of cells."""
        parts, step = [], _ANCHOR_SPACING_CELLS
        for (site, col, row), values in self.blocks.items():
            sample = values[:, ::step, ::step]
            rows, cols = np.nonzero(sample.any(axis=0))
            cells = np.column_stack([cols, rows]) * step + np.array([col, row]) * self._side
            parts.append(
                (np.full(len(rows), site), cells * self._stride, sample.argmax(0)[rows, cols])
            )
        sites, pixels, channels = map(np.concatenate, zip(*parts, strict=True))
        return sites, pixels, channels
