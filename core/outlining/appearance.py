"""What an outlined object looks like, as numbers that can be compared."""

from functools import reduce
from typing import NamedTuple

import numpy as np
import shapely
from rasterio.features import rasterize
from scipy import ndimage

from ..arrays import Array
from ..geo.grid import Window
from .chips import MASK_PX
from .contours import extremes
from .encodings import Encoding
from .outliner import CELL_PX

_RING_CELLS = 3


class Looks(NamedTuple):
    """One object's traits in groups, or several objects' with a leading axis."""

    meaning: Array
    texture: Array
    colour: Array
    shape: Array


class Describer:
    """Describes objects on one encoded chip."""

    def __init__(self, encoding: Encoding) -> None:
        self._chip = encoding.chip
        self._maps = [features[0] for features in encoding.features]
        self._colours = _pooled(encoding.picture.pixels, CELL_PX)

    def cells(self) -> Array:
        """Return (traits, n, n) values for each of SAM's coarsest cells."""
        side = self._maps[-1].shape[-1]
        planes = (self._colours, *self._maps)
        return np.concatenate([_pooled(plane, plane.shape[-1] // side) for plane in planes])

    def mask_of(self, polygon: shapely.Geometry) -> Array:
        """Return the mask cells that a polygon in the image's pixels covers."""
        in_cells = shapely.transform(polygon, lambda xy: self._chip.from_image(xy) / CELL_PX)
        return rasterize([in_cells], (MASK_PX, MASK_PX), all_touched=in_cells.area < 8) > 0

    def looks(self, mask: Array, polygon: shapely.Geometry) -> Looks:
        """Describe an object, given both as mask cells and as a polygon."""
        blocks = Window.around(extremes(mask) / 4).grown(1)
        blocks = blocks.clipped(Window(0, 0, MASK_PX // 4, MASK_PX // 4))
        near = Window(*(4 * value for value in blocks)).slices
        inside = mask[near]
        ring = ndimage.maximum_filter(inside, 2 * _RING_CELLS + 1) & ~inside

        def mean(planes: Array, over: Array) -> Array:
            step = MASK_PX // planes.shape[-1]
            weights = _pooled(over[None], step)[0]
            part = planes[:, *Window(*(4 * value // step for value in blocks)).slices]
            return np.einsum("cij,ij->c", part, weights) / max(weights.sum(), 1e-6)

        colours = self._colours[:, *near][:, inside]
        red, green, blue = own = colours.mean(axis=1)
        around = mean(self._colours, ring)
        hues = [red - green, blue - green, colours.std(axis=1).mean(), (own - around).mean()]
        hull = shapely.convex_hull(polygon)
        shape = np.log([polygon.area, polygon.area / hull.area, hull.area / hull.length**2])
        return Looks(
            mean(self._maps[-1], inside),
            np.concatenate([np.empty(0), *(mean(finer, inside) for finer in self._maps[:-1])]),
            np.array([own.mean(), *hues]),
            shape,
        )


def _pooled(planes: Array, step: int) -> Array:
    """Average (bands, rows, cols) values over square blocks."""
    planes = planes.astype(np.float32, copy=False)
    rows = reduce(np.add, (planes[:, start::step] for start in range(step)))
    return reduce(np.add, (rows[:, :, start::step] for start in range(step))) / np.float32(step**2)
