"""Cutting an image into the squares that a classifier looks at."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..geo.grid import Grid, Window
from .pictures import Colours


class Lattice(NamedTuple):
    """Squares of `side_px` that start at each column and row, of the image resized by `scale`."""

    grid: Grid
    scale: float
    side_px: int
    cols: Array
    rows: Array

    @property
    def size(self) -> int:
        """The number of squares."""
        return len(self.cols) * len(self.rows)

    @property
    def resized(self) -> Grid:
        """The grid that the squares lie on."""
        width, height = (max(round(n * self.scale), 1) for n in self.grid.shape[::-1])
        return self.grid.resized(width, height)

    def squares(self, colours: Colours, row: int) -> Iterator[tuple[int, Array, Array]]:
        """Yield the column, valid pixels and colours of each square in a row that has data."""
        side, grid, top = self.side_px, self.resized, int(self.rows[row])
        first, last = self.cols[[0, -1]].tolist()
        # A whole side is read at the top and bottom too, so that there is enough to mirror.
        strip = Window(first, top, last + side - first, side)
        wider = strip if top in range(grid.height - side + 1) else _taller(strip, side)
        pixels, valid = colours.read(grid, wider)
        own = slice(top - wider.row, top - wider.row + side)
        has_data = np.asarray(valid[own].any(axis=0))
        for col, left in enumerate((self.cols - first).tolist()):
            part = slice(left, left + side)
            if has_data[part].any():
                yield col, valid[own, part], pixels[:, own, part]


def _taller(window: Window, margin_px: int) -> Window:
    return window._replace(row=window.row - margin_px, height=window.height + 2 * margin_px)
