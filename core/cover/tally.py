"""Add up each class's ground and its borders with other classes, zone by zone."""

from typing import NamedTuple

import numpy as np

from ...progress import Progress
from ..arrays import Array
from ..classes import lookup_table
from ..geo.grid import Window
from ..raster.classmap import ClassRaster
from .zoning import Zoning

_TILE_PX = 1024


class Tally(NamedTuple):
    """(1 + zones, classes) figures. The first row is the whole map's."""

    area_m2: Array
    edge_m: Array


def tally(classes: ClassRaster, zoning: Zoning | None, progress: Progress) -> Tally:
    """A border counts for the pixel on either side of it. The rim of the map is none."""
    grid, size = classes.grid, len(classes.legend) + 1
    channel_of = lookup_table({own: n for n, own in enumerate(classes.legend.ids, 1)})
    sums = np.zeros((2, (1 + (len(zoning.names) if zoning else 0)) * size))
    for tile in progress.track(grid.whole.tiles(_TILE_PX)):
        wider = tile.grown(1)
        ids = np.zeros((wider.height, wider.width), np.uint16)
        ids[wider.clipped(grid.whole).within(wider).slices] = classes.read(
            wider.clipped(grid.whole)
        )
        if not (inner := ids[1:-1, 1:-1]).any():
            continue
        centre = np.add(tile[:2], np.divide(tile[2:], 2))
        metres = grid.pixels_to_metres(centre[None])[0]
        pixel_m2, (width_m, height_m) = abs(np.linalg.det(metres)), np.linalg.norm(metres, axis=0)
        left, right, above, below = (
            ((other != inner) & (other > 0)).view(np.uint8)
            for other in (ids[1:-1, :-2], ids[1:-1, 2:], ids[:-2, 1:-1], ids[2:, 1:-1])
        )
        # Pixels that are alike in all of this are counted a run at a time.
        borders = left + right + 3 * (above + below)
        border_m = np.add.outer(np.arange(3) * width_m, np.arange(3) * height_m).ravel()
        whole = [(tile, np.zeros((1, 1), np.int32))]
        for number, (window, zones) in enumerate(
            whole + list(zoning.parts(tile) if zoning else ())
        ):
            zone, own_ids, own_borders, lengths = _runs(window.within(tile), zones, inner, borders)
            keys = (zone * size + channel_of[own_ids]) * ((zone > 0) | (number == 0))
            np.add.at(sums[0], keys, lengths * pixel_m2)
            np.add.at(sums[1], keys, lengths * border_m[own_borders])
    return Tally(*sums.reshape(2, -1, size)[..., 1:])


def _runs(window: Window, zones: Array, ids: Array, borders: Array) -> list[Array]:
    """Return the zone, id, borders and length of each run in a window."""
    shape = window.height, window.width
    planes = np.broadcast_to(zones, shape), ids[window.slices], borders[window.slices]
    begins = np.zeros(shape, bool)
    begins[:, 0] = True
    for plane in planes:
        begins[:, 1:] |= plane[:, 1:] != plane[:, :-1]
    starts = np.flatnonzero(begins)
    at = np.divmod(starts, window.width)
    return [*(plane[at] for plane in planes), np.diff(starts, append=window.area)]
