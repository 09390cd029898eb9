"""Points from a layer or a table, placed on a raster."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..arrays import Array
from .grid import Grid, Window

_TILE_PX = 256


def are_on(pixels: Array, grid: Grid) -> Array:
    """Tell which of (n, 2) pixel positions lie on a grid."""
    return np.asarray(((pixels >= 0) & (pixels < (grid.width, grid.height))).all(axis=1))


def by_tile(pixels: Array, grid: Grid) -> Iterator[tuple[Window, Array]]:
    """Yield each tile of a grid that holds some of (n, 2) pixel positions, and which."""
    rows = np.flatnonzero(are_on(pixels, grid))
    tiles, tile_of = np.unique(pixels[rows, ::-1] // _TILE_PX, axis=0, return_inverse=True)
    groups = np.split(rows[np.argsort(tile_of)], np.bincount(tile_of).cumsum()[:-1])
    for (row, col), group in zip(tiles.astype(int).tolist(), groups, strict=False):
        yield Window(col * _TILE_PX, row * _TILE_PX, _TILE_PX, _TILE_PX).clipped(grid.whole), group


def values_at(
    read: Callable[[Window], Array],
    grid: Grid,
    pixels: Array,
    blank: float | Sequence[float] = 0,
) -> Array:
    """Return what `read` gives at each of (n, 2) positions, and `blank` off the grid."""
    found = np.full((len(pixels), *np.shape(blank)), blank)
    for tile, group in by_tile(pixels, grid):
        window = Window.around(pixels[group]).clipped(tile)
        cols, rows = (pixels[group].astype(int) - window[:2]).T
        found[group] = read(window)[..., rows, cols].T
    return found
