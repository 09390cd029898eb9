"""Pixel grids, and the windows in which they are processed."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from affine import Affine

from ..arrays import Array
from . import crs as crs_tools

# Resampling for less than this would blur the image and change nothing for a network.
_RESOLUTION_TOLERANCE = 0.05
_LATTICE_STEP_PX = 32


class Window(NamedTuple):
    """A rectangle of whole pixels. It may reach outside its grid."""

    col: int
    row: int
    width: int
    height: int

    @classmethod
    def around(cls, pixels: Array) -> Window:
        """Return the window that holds (..., 2) column and row positions, ignoring NaN."""
        finite = pixels.reshape(-1, 2)
        finite = finite[np.isfinite(finite).all(axis=1)]
        if not len(finite):
            return cls(0, 0, 0, 0)
        col, row = (math.floor(value) for value in finite.min(axis=0))
        last_col, last_row = (math.floor(value) for value in finite.max(axis=0))
        return cls(col, row, last_col + 1 - col, last_row + 1 - row)

    @property
    def area(self) -> int:
        """The number of pixels."""
        return self.width * self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        """The rows and columns, for indexing an array or reading a dataset."""
        return slice(self.row, self.row + self.height), slice(self.col, self.col + self.width)

    def grown(self, margin: int) -> Window:
        """Add a margin on every side."""
        col, row, width, height = self
        return Window(col - margin, row - margin, width + 2 * margin, height + 2 * margin)

    def clipped(self, other: Window) -> Window:
        """Return the part inside another window; its area is 0 if there is none."""
        col, row = max(self.col, other.col), max(self.row, other.row)
        right = min(self.col + self.width, other.col + other.width)
        bottom = min(self.row + self.height, other.row + other.height)
        return Window(col, row, max(right - col, 0), max(bottom - row, 0))

    def within(self, other: Window) -> Window:
        """Return this window relative to another's corner."""
        return self._replace(col=self.col - other.col, row=self.row - other.row)

    def blocks(self, side: int) -> list[tuple[int, int]]:
        """Return the column and row of each square that it touches, on a lattice from 0."""
        cols = range(self.col // side, (self.col + self.width - 1) // side + 1)
        rows = range(self.row // side, (self.row + self.height - 1) // side + 1)
        return [(col, row) for col in cols for row in rows]

    def tiles(self, width: int, height: int | None = None) -> list[Window]:
        """Split into tiles that cover each pixel once, row by row."""
        height = height or width
        return [
            Window(col, row, width, height).clipped(self)
            for row in range(self.row, self.row + self.height, height)
            for col in range(self.col, self.col + self.width, width)
        ]


@dataclass(frozen=True)
class Grid:
    """Where pixels lie. Pixel positions are (column, row), from the top left corner."""

    crs: str | None
    transform: Affine
    width: int
    height: int

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.height, self.width

    @property
    def whole(self) -> Window:
        """The window of every pixel."""
        return Window(0, 0, self.width, self.height)

    def part(self, window: Window) -> Grid:
        """Return the grid of a window."""
        shifted = self.transform @ Affine.translation(window.col, window.row)
        return Grid(self.crs, shifted, window.width, window.height)

    def resized(self, width: int, height: int) -> Grid:
        """Cover the same ground with another number of pixels."""
        scale = Affine.scale(self.width / width, self.height / height)
        return Grid(self.crs, self.transform @ scale, width, height)

    def coarsened(self, factor: int) -> Grid:
        """Join blocks of pixels into cells, from the same corner."""
        return replace(
            self,
            transform=self.transform @ Affine.scale(factor),
            width=math.ceil(self.width / factor),
            height=math.ceil(self.height / factor),
        )

    def at_resolution(self, resolution_m: float | None) -> Grid:
        """Cover the same ground with square pixels of a given size, where both are known."""
        size_m = self.pixel_size_m()
        if resolution_m is None or size_m is None:
            return self
        across, down = (side / resolution_m for side in size_m)
        if max(abs(across - 1), abs(down - 1)) <= _RESOLUTION_TOLERANCE:
            return self
        return self.resized(max(round(self.width * across), 1), max(round(self.height * down), 1))

    def to_world(self, pixels: Array) -> Array:
        """Convert (..., 2) pixel positions to CRS coordinates."""
        return _apply(self.transform, pixels)

    def to_pixels(self, points: Array, crs: str | None) -> Array:
        """Convert (..., 2) coordinates in any CRS to pixel positions."""
        return _apply(~self.transform, self.wrap(crs_tools.transform(crs, self.crs, points)))

    def wrap(self, points: Array) -> Array:
        """Move (..., 2) longitudes and latitudes by whole turns, to within 180° of the centre."""
        if (period := crs_tools.get_longitude_period(self.crs)) is None:
            return points
        centre = self.to_world(np.array([self.width, self.height]) / 2)
        turns = np.rint((points[..., :1] - centre[0]) / period)
        return np.asarray(points - turns * (period, 0))

    def pixels_to_metres(self, pixels: Array) -> Array:
        """Return a 2×2 matrix per (n, 2) position, from pixel offsets to metres.

        With no CRS it is the identity, so that lengths stay in pixels.
        """
        if self.crs is None:
            return np.broadcast_to(np.eye(2), (len(pixels), 2, 2))
        linear = np.array(self.transform).reshape(3, 3)[:2, :2]
        return crs_tools.to_metres(self.crs, self.to_world(pixels)) @ linear

    def central_metres(self) -> Array:
        """Return that matrix for the central pixel."""
        return self.pixels_to_metres(np.array([[self.width / 2, self.height / 2]]))[0]

    def pixel_area_m2(self) -> float:
        """Return the true area of the central pixel, or 1 with no CRS."""
        return abs(float(np.linalg.det(self.central_metres())))

    def pixel_size_m(self) -> tuple[float, float] | None:
        """Return the true width and height of the central pixel, or None with no CRS."""
        if self.crs is None:
            return None
        width_m, height_m = np.linalg.norm(self.central_metres(), axis=0)
        return float(width_m), float(height_m)

    def window_of(self, other: Grid) -> Window:
        """Return the window of this grid that another grid touches."""
        edge = np.linspace(1e-9, 1 - 1e-9, 9)
        outline = np.stack(np.meshgrid(edge * other.width, edge * other.height), -1)
        return Window.around(self.to_pixels(other.to_world(outline), other.crs)).clipped(self.whole)

    def matches(self, other: Grid) -> bool:
        """Tell whether both have the same pixels."""
        if self.shape != other.shape or not crs_tools.same(self.crs, other.crs):
            return False
        corners = np.array([[0, 0], [self.width, 0], [0, self.height]], float)
        return np.allclose(self.to_pixels(other.to_world(corners), None), corners, atol=0.01)

    def centres_in(self, other: Grid) -> tuple[Array, Array]:
        """Return the columns and rows of another grid at which this one's pixel centres lie.

        Both broadcast to this grid's shape.
        """
        cols, rows = np.arange(self.width) + 0.5, np.arange(self.height)[:, None] + 0.5
        if crs_tools.same(self.crs, other.crs):
            centre = self.to_world(np.array([self.width, self.height]) / 2)
            turn = Affine.translation(*(other.wrap(centre) - centre))
            a, b, c, d, e, f = (~other.transform @ turn @ self.transform)[:6]
            if b == d == 0:
                return (a * cols + c)[None], e * rows + f
            return a * cols + b * rows + c, d * cols + e * rows + f
        # Projections bend so slowly that a lattice stands in for every pixel.
        step = _LATTICE_STEP_PX
        axes = [np.arange(length // step + 2) * float(step) for length in (self.width, self.height)]
        lattice = other.to_pixels(self.to_world(np.stack(np.meshgrid(*axes), -1)), self.crs)
        lattice = np.nan_to_num(lattice, nan=-1e9)
        for axis, positions in ((1, cols), (0, rows[:, 0])):
            below, fraction = np.divmod(positions / step, 1)
            near, far = (lattice.take(below.astype(int) + shift, axis) for shift in (0, 1))
            lattice = near + (far - near) * fraction.reshape((-1,) + (1,) * (2 - axis))
        return lattice[..., 0], lattice[..., 1]


def sample_nearest(read: Callable[[Window], Array], source: Grid, target: Grid) -> Array:
    """Resample onto another grid without blending values. Ground outside the source gets 0."""
    cols, rows = (np.floor(values).astype(np.int64) for values in target.centres_in(source))
    extremes = np.array([[cols.min(), rows.min()], [cols.max(), rows.max()]], float)
    window = Window.around(extremes).clipped(source.whole)
    if not window.area:
        return np.zeros(target.shape, np.uint8)
    if window.area > 2**25 and target.whole.area > 1:  # Keep memory flat for a much finer source.
        parts = target.whole.tiles(math.ceil(target.width / 2), math.ceil(target.height / 2))
        values = [sample_nearest(read, source, target.part(part)) for part in parts]
        result = np.zeros(target.shape, np.result_type(*values))
        for part, own in zip(parts, values, strict=True):
            result[part.slices] = own
        return result
    bordered = np.pad(read(window), 1)
    cols = np.clip(cols - window.col + 1, 0, window.width + 1)
    rows = np.clip(rows - window.row + 1, 0, window.height + 1)
    if rows.shape[1] == 1 and cols.shape[0] == 1:
        return bordered.take(rows[:, 0], 0).take(cols[0], 1)
    return bordered[rows, cols]


def _apply(transform: Affine, points: Array) -> Array:
    a, b, c, d, e, f = transform[:6]
    x, y = points[..., 0], points[..., 1]
    return np.stack([a * x + b * y + c, d * x + e * y + f], -1)
