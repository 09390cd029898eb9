"""The grid whose cells are the tiles. They are numbered from 0, row by row."""

import math

import numpy as np
from affine import Affine

from ...errors import UserError
from ..arrays import Array
from ..geo.grid import Grid

# A sliver of a pixel beyond the last whole tile is rounding, and starts no new row.
_SLIVER_PX = 0.01
_CORNERS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])


def tile_grid(image: Grid, size_m: float) -> Grid:
    """Cover an image with tiles of a true size, from its top left corner and along its axes.

    Tiles need not be whole pixels, and the last row and column may overhang.
    """
    pixel_m = image.pixel_size_m()
    if pixel_m is None:
        raise UserError("The image has no CRS, so tiles cannot be sized in metres. Assign it one.")
    width_px, height_px = (size_m / side_m for side_m in pixel_m)
    if min(width_px, height_px) < 1 - _SLIVER_PX:
        raise UserError(
            f"Tiles of {size_m:g} m are smaller than the image's pixels of {max(pixel_m):.3g} m. "
            "Raise TILE_SIZE, which is in metres."
        )
    return Grid(
        image.crs,
        image.transform @ Affine.scale(width_px, height_px),
        math.ceil((image.width - _SLIVER_PX) / width_px),
        math.ceil((image.height - _SLIVER_PX) / height_px),
    )


def cells_of(tiles: Array, grid: Grid) -> Array:
    """Return the (n, 2) columns and rows of numbered tiles."""
    return np.stack(np.divmod(tiles, grid.width)[::-1], 1)


def corners_of(tiles: Array, grid: Grid, inset: float = 0) -> Array:
    """Return the (n, 4, 2) CRS coordinates of numbered tiles, drawn in by a share of a side."""
    return grid.to_world(cells_of(tiles, grid)[:, None] + np.abs(_CORNERS - inset))
