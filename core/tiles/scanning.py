"""Measure the blank share of many tiles in the background, reading only the imagery under them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Self

import numpy as np

from ...progress import Progress
from ..arrays import Array
from ..geo.grid import Grid, Window
from ..raster.imagery import Imagery
from .filters import blank_pixels
from .grid import cells_of
from .membership import Boxes

_BLOCK_PX = 512
_READERS = 2


class BlankScan:
    """Reads from the moment that it is made, until its `with` block ends."""

    def __init__(self, source: str, grid: Grid, tiles: Array) -> None:
        self._grid, self._tiles = grid, tiles
        self._readers = [Imagery(source) for _ in range(_READERS)]
        self._idle: SimpleQueue[Imagery] = SimpleQueue()
        for reader in self._readers:
            self._idle.put(reader)
        self._image = self._readers[0].grid
        # A pixel belongs to the tile that holds its centre.
        scale = ~self._image.transform @ grid.transform
        self._edges = [
            np.ceil(np.arange(count + 1) * side_px - 0.5).astype(np.int64)
            for count, side_px in ((grid.width, scale.a), (grid.height, scale.e))
        ]
        cols, rows = cells_of(tiles, grid).T
        across, down = self._edges
        self._first_px = np.column_stack([across[cols], down[rows]])
        self._beyond_px = np.column_stack([across[cols + 1], down[rows + 1]])
        self._pool = ThreadPoolExecutor(_READERS)
        self._counts = [self._pool.submit(self._count, row) for row in self._rows_of_blocks()]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        for reader in self._readers:
            reader.dataset.close()

    def shares(self, progress: Progress) -> Array:
        """Return the (2, tiles) shares of `blank_pixels`. Ground beyond the image is nodata."""
        whole = (self._beyond_px - self._first_px).prod(axis=1)
        inside = np.minimum(self._beyond_px, self._image.shape[::-1]) - self._first_px
        counts = np.stack([whole - inside.prod(axis=1), np.zeros_like(whole)])
        for row in progress.track(self._counts):
            for slots, found in row.result():
                counts[:, slots] += found
        return counts / np.maximum(whole, 1)

    def _rows_of_blocks(self) -> Iterator[list[Window]]:
        """One reader takes a whole row, so that the strips of a striped file are decoded once."""
        blocks = self._image.coarsened(_BLOCK_PX)
        extremes = np.stack([self._first_px, self._beyond_px - 1], 1) / _BLOCK_PX
        is_needed = np.zeros(blocks.shape, bool)
        for _, numbers in Boxes.around(extremes, blocks).cells():
            is_needed.flat[numbers] = True
        for row, needed in enumerate(is_needed):
            lefts = (np.flatnonzero(needed) * _BLOCK_PX).tolist()
            yield [Window(left, row * _BLOCK_PX, _BLOCK_PX, _BLOCK_PX) for left in lefts]

    def _count(self, blocks: list[Window]) -> list[tuple[Array, Array]]:
        reader = self._idle.get()
        try:
            masks = (
                (block, blank_pixels(reader.read(self._image, block.clipped(self._image.whole))))
                for block in blocks
            )
            return [self._by_tile(block, blank) for block, blank in masks if blank.any()]
        finally:
            self._idle.put(reader)

    def _by_tile(self, block: Window, blank: Array) -> tuple[Array, Array]:
        """Return the places of a block's tiles in the list of tiles, and their (2, n) counts."""
        cells = []
        for axis, edges, first_px in zip((2, 1), self._edges, block[:2], strict=True):
            owners = edges.searchsorted(first_px + np.arange(blank.shape[axis]), "right") - 1
            own, starts = np.unique(owners, return_index=True)
            blank = np.add.reduceat(blank, starts, axis, np.int32)
            cells.append(own)
        cols, rows = cells
        numbers = rows[:, None] * self._grid.width + cols
        slots = self._tiles.searchsorted(numbers).clip(max=len(self._tiles) - 1)
        is_wanted = (self._tiles[slots] == numbers) & (cols < self._grid.width)
        return slots[is_wanted], blank[:, is_wanted]
