"""The ways to divide a map: into the user's polygons, or into square cells."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
import shapely
from rasterio.features import rasterize

from ...errors import UserError
from ..arrays import Array
from ..geo.grid import Grid, Window
from ..geo.shapes import Shapes, placed
from ..geo.vector import Features

MAX_CELLS = 250_000


class Zoning(Protocol):
    """Numbered parts of a map. `outlines` lie where QGIS shows the map."""

    names: list[str]
    outlines: Array

    def parts(self, tile: Window) -> Iterator[tuple[Window, Array]]:
        """Yield windows inside a tile, and at each of their pixels 1 + its zone's number, or 0."""

    def holding(self, pixels: Array) -> tuple[Array, Array]:
        """Return pairs of a row among (n, 2) pixel positions, and a zone that holds it."""


class Zones:
    """Polygons, which may overlap. A pixel belongs to those that hold its centre."""

    def __init__(self, zones: dict[str, Features], grid: Grid) -> None:
        self.names, self._grid = list(zones), grid
        parts = (shapely.make_valid(Shapes(own, grid).geometries) for own in zones.values())
        joined = np.array([shapely.union_all(own) for own in parts])
        self._in_pixels = shapely.transform(joined, lambda xy: grid.to_pixels(xy, None))
        self.outlines = placed(self._in_pixels, grid)
        self._index = shapely.STRtree(self._in_pixels)

    def parts(self, tile: Window) -> Iterator[tuple[Window, Array]]:
        """Yield each zone's window inside a tile, with its pixels marked."""
        box = shapely.box(tile.col, tile.row, tile.col + tile.width, tile.row + tile.height)
        for zone in self._index.query(box, "intersects"):
            shape = self._in_pixels[zone]
            if (window := Window.around(shapely.bounds(shape)).clipped(tile)).area:
                shifted = shapely.transform(shape, lambda xy: xy - window[:2])
                size = window.height, window.width
                yield window, rasterize([(shifted, zone + 1)], size, dtype="int32")

    def holding(self, pixels: Array) -> tuple[Array, Array]:
        """Return pairs of a position's row and a zone. None is counted by two that only touch."""
        nudged = shapely.points(np.floor(pixels) + 0.5 + np.array([1e-6, 2e-6]))
        zones, rows = shapely.STRtree(nudged).query(self._in_pixels, "contains")
        return rows, zones


class Cells:
    """Squares along the map's rows and columns, at whole multiples of their side where possible.

    Maps of several dates in one projection then share their cells.
    """

    def __init__(self, side_m: float, grid: Grid) -> None:
        self._side_px = side_m / np.array(grid.pixel_size_m() or (1, 1))
        if self._side_px.min() < 1:
            raise UserError(f"CELL_SIZE_M, {side_m:g}, is smaller than one of the map's pixels.")
        origin = grid.to_pixels(np.zeros(2), None)
        self._corner = origin + self._side_px * np.floor(-origin / self._side_px + 1e-6)
        self._across, down = (self._cell_of(np.array(grid.shape[::-1]) - 0.5) + 1).tolist()
        if self._across * down > MAX_CELLS:
            raise UserError(
                f"CELL_SIZE_M makes {self._across * down:,} cells, and the limit is {MAX_CELLS:,}. "
                "Make them larger."
            )
        rows, cols = np.divmod(np.arange(self._across * down), self._across)
        self.names = [f"R{row + 1}C{col + 1}" for row, col in zip(rows, cols, strict=True)]
        corners = np.column_stack([cols, rows]) * self._side_px + self._corner
        self.outlines = placed(shapely.box(*corners.T, *(corners + self._side_px).T), grid)

    def parts(self, tile: Window) -> Iterator[tuple[Window, Array]]:
        """Yield the whole tile, with each pixel's cell."""
        cols, rows = (
            self._cell_of(np.arange(own.start, own.stop)[:, None] + 0.5)[:, axis]
            for axis, own in enumerate(tile.slices[::-1])
        )
        yield tile, (rows[:, None] * self._across + 1) + cols

    def holding(self, pixels: Array) -> tuple[Array, Array]:
        """Return each position's row and its cell."""
        cols, rows = self._cell_of(np.floor(pixels) + 0.5).T
        return np.arange(len(pixels)), rows * self._across + cols

    def _cell_of(self, pixels: Array) -> Array:
        return ((pixels - self._corner) // self._side_px).astype(np.int32)
