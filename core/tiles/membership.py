"""Which frames count for which tiles. Coordinates are the tile grid's columns and rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...errors import UserError
from ..arrays import Array
from ..geo.grid import Grid
from .clipping import areas_in_unit_square
from .grid import cells_of

MAX_TILES = 2_000_000
MAX_PAIRS = 100_000_000
# Small enough for the processor's cache, whatever the number or size of the footprints.
_CHUNK_PAIRS = 2**13
_ROUNDING = 1e-9


class Pairs(NamedTuple):
    """Frames, the number of a tile that each counts for, and the share of it that each sees."""

    frames: Array
    tiles: Array
    seen: Array


@dataclass(frozen=True)
class Boxes:
    """Rectangles of a grid's cells: their (n, 2) first columns and rows, and their sizes."""

    grid: Grid
    first: Array
    size: Array

    @classmethod
    def around(cls, points: Array, grid: Grid) -> Boxes:
        """Return the cells that hold each set of (n, k, 2) positions, as far as the grid goes."""
        limit = (grid.width, grid.height)
        first = np.floor(points.min(axis=1)).clip(0, limit).astype(np.int64)
        beyond = (np.floor(points.max(axis=1)) + 1).clip(0, limit).astype(np.int64)
        return cls(grid, first, beyond - first)

    @property
    def n_cells(self) -> int:
        """The number of cells in all the boxes, repeats included."""
        return int(self.size.prod(axis=1, dtype=float).sum())

    def cells(self) -> Iterator[tuple[Array, Array]]:
        """Yield, in chunks, the index of each box with the number of each of its cells."""
        starts = np.append(0, self.size.prod(axis=1).cumsum())
        for begin in range(0, starts[-1], _CHUNK_PAIRS):
            counted = np.arange(begin, min(begin + _CHUNK_PAIRS, starts[-1]))
            boxes = starts.searchsorted(counted, "right") - 1
            down, across = np.divmod(counted - starts[boxes], self.size[boxes, 0])
            cols, rows = self.first[boxes].T
            yield boxes, (rows + down) * self.grid.width + cols + across


@dataclass(frozen=True)
class Membership:
    """Frames' (n, 4, 2) footprints. Given (n, 2) positions, each counts only for the tile there."""

    grid: Grid
    corners: Array
    positions: Array | None = None

    def of(self, frames: Array) -> Membership:
        """Keep some frames."""
        positions = None if self.positions is None else self.positions[frames]
        return Membership(self.grid, self.corners[frames], positions)

    def boxes(self) -> Boxes:
        """Return the tiles that each frame may count for."""
        points = self.corners if self.positions is None else self.positions[:, None]
        return Boxes.around(points, self.grid)

    def candidates(self) -> Array:
        """Return the sorted numbers of the tiles that any frame may count for."""
        boxes = self.boxes()
        _require_at_most(MAX_PAIRS, boxes.n_cells, "pairs of a frame and a tile")
        found = [np.empty(0, np.int64)]
        waiting = 0
        for _, tiles in boxes.cells():
            found.append(np.unique(tiles))
            waiting += len(found[-1])
            if waiting > MAX_TILES:
                found, waiting = [_distinct_tiles(found)], 0
        return _distinct_tiles(found)

    def pairs(self) -> Iterator[Pairs]:
        """Yield, in chunks, every frame with every tile that it counts for."""
        for frames, tiles in self.boxes().cells():
            seen = areas_in_unit_square(self.corners[frames] - cells_of(tiles, self.grid)[:, None])
            counts = (seen > _ROUNDING) | (self.positions is not None)
            yield Pairs(frames[counts], tiles[counts], seen[counts])


def _distinct_tiles(found: list[Array]) -> Array:
    tiles = np.sort(np.concatenate(found))
    tiles = tiles[np.diff(tiles, prepend=-1) > 0]
    _require_at_most(MAX_TILES, len(tiles), "tiles")
    return tiles


def _require_at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise UserError(
            f"The footprints would make over {limit:,} {what}. Raise TILE_SIZE, which is in "
            "metres, check the range and field of view, or label fewer surveys at a time."
        )
