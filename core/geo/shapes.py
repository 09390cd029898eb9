"""A layer's geometries, placed on a raster."""

import numpy as np
import shapely
from rasterio.features import rasterize

from ..arrays import Array
from .crs import get_longitude_period
from .grid import Grid, Window
from .vector import Features


class Shapes:
    """Geometries in one raster's coordinates, indexed for drawing by window."""

    def __init__(self, features: Features, raster: Grid) -> None:
        self.geometries = wrap_geometries(features.geometries_in(raster.crs), raster)
        self._below_axis = (
            _is_plain_image(raster)
            and len(features) > 0
            and shapely.total_bounds(self.geometries)[1::2].mean() < 0
        )
        self.geometries = self.like_the_layer(self.geometries)
        self._index = shapely.STRtree(self.geometries)

    def like_the_layer(self, geometries: Array) -> Array:
        """Mirror geometries of a plain image, if the layer lay where QGIS shows such an image."""
        return _mirrored(geometries) if self._below_axis else geometries

    def tiles(self, grid: Grid, side_px: int) -> list[Window]:
        """Return the tiles of a grid that some shape may touch."""
        return [t for t in grid.whole.tiles(side_px) if len(self._nearby(grid.part(t)))]

    def touch(self, grid: Grid) -> bool:
        """Tell whether any shape meets a grid."""
        return bool(shapely.intersects(self.geometries[self._nearby(grid)], _outline(grid)).any())

    def contain(self, points: Array) -> Array:
        """Tell which of (n, 2) points lie in any shape."""
        inside = self._index.query(shapely.points(points), predicate="intersects")[0]
        return np.isin(np.arange(len(points)), inside)

    def draw(self, grid: Grid) -> Array:
        """Return at each pixel 1 + the index of the last shape over its centre, or 0."""
        nearby = self._nearby(grid)
        if not len(nearby):
            return np.zeros(grid.shape, np.int32)
        numbered = zip(self.geometries[nearby], (nearby + 1).tolist(), strict=True)
        return np.asarray(rasterize(numbered, grid.shape, transform=grid.transform, dtype="int32"))

    def _nearby(self, grid: Grid) -> Array:
        return np.sort(self._index.query(_outline(grid)))


def wrap_geometries(geometries: Array, raster: Grid) -> Array:
    """Move geometries in a geographic `raster`'s CRS to its side of the antimeridian."""
    if (period := get_longitude_period(raster.crs)) is None:
        return geometries
    wrapped = shapely.transform(geometries, raster.wrap)
    left, _, right, _ = shapely.bounds(wrapped).T
    # Wrapping each vertex would tear a geometry on the opposite meridian, or collapse a global one.
    is_broken = (right - left > period / 2) | ((right == left) & (shapely.area(geometries) > 0))
    return np.where(is_broken, geometries, wrapped)


def placed(in_pixels: Array, raster: Grid) -> Array:
    """Move geometries from a raster's pixels to where they lie over it in QGIS."""
    if _is_plain_image(raster):
        return _mirrored(in_pixels)
    return np.asarray(shapely.transform(in_pixels, raster.to_world))


def _is_plain_image(raster: Grid) -> bool:
    return raster.crs is None and raster.transform.is_identity


def _mirrored(geometries: Array) -> Array:
    # QGIS shows an image with no georeference below the x axis, at y = -row.
    return np.asarray(shapely.transform(geometries, lambda xy: xy * (1, -1)))


def _outline(grid: Grid) -> shapely.Geometry:
    corners = np.array([[0, 0], [grid.width, 0], [grid.width, grid.height], [0, grid.height]])
    return shapely.polygons(grid.to_world(corners))
