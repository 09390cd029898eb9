"""A class raster as runs of equal pixels along its rows.

Runs take memory in proportion to the length of the patches' borders, as the polygons
do, and not to the number of pixels.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ...progress import Progress
from ..arrays import Array
from ..geo.grid import Grid, Window
from ..raster.dataset import RasterFile

_STRIP_PX = 2**23
_AREA_SAMPLES = 65


class IdSource(Protocol):
    """Whole numbers on a grid, such as a class raster."""

    @property
    def grid(self) -> Grid:
        """Where they lie."""

    def read(self, window: Window) -> Array:
        """Return a strip of whole rows."""


@dataclass(frozen=True)
class Runs:
    """Runs that cover every pixel, nodata too. `starts` counts pixels row by row."""

    grid: Grid
    starts: Array
    ids: Array

    @classmethod
    def of(cls, grid: Grid, pixels: Array) -> Runs:
        """Find the runs in all of a grid's pixels."""
        begins = np.ones(pixels.shape, bool)
        np.not_equal(pixels[:, 1:], pixels[:, :-1], out=begins[:, 1:])
        starts = np.flatnonzero(begins)
        return cls(grid, starts, pixels.ravel()[starts])

    @classmethod
    def read(cls, classes: IdSource) -> Runs:
        """Read a whole raster, without holding all its pixels."""
        parts = [(own.starts, own.runs.ids) for own in read_strips(classes, Progress())]
        return cls(classes.grid, *map(np.concatenate, zip(*parts, strict=True)))

    @cached_property
    def ends(self) -> Array:
        """Where each run stops, exclusive."""
        return np.append(self.starts[1:], self.grid.whole.area)

    @cached_property
    def stacked(self) -> tuple[Array, Array]:
        """Each pair of a run and one in the next row that it touches, if only by a corner."""
        width, bounds = self.grid.width, np.append(self.starts, self.grid.whole.area)
        count = np.searchsorted(self.starts, self.grid.whole.area - width)
        under = bounds[: count + 1] + width  # The pixel below each run's first.
        below, opens_row = np.searchsorted(bounds, under, "right") - 1, under % width == 0
        first = (below - ((bounds[below] == under) & ~opens_row))[:-1]
        last = (below - opens_row)[1:]
        sizes = last - first + 1
        upper = np.arange(count, dtype=np.int32).repeat(sizes)
        lower = np.arange(len(upper)) + (last + 1 - sizes.cumsum()).repeat(sizes)
        return upper, lower.astype(np.int32)

    @cached_property
    def patches(self) -> Array:
        """The number of each run's patch. Pixels that touch only by a corner are apart."""
        upper, lower = self._sharing_an_edge(same_class=True)
        return components(upper, lower, len(self.starts))

    @cached_property
    def patch_ids(self) -> Array:
        """The class of each patch; nodata has patches too."""
        ids = np.zeros(self.patches.max() + 1, self.ids.dtype)
        ids[self.patches] = self.ids
        return ids

    @cached_property
    def patch_areas(self) -> Array:
        """The number of pixels in each patch."""
        return np.bincount(self.patches, self.ends - self.starts)

    def areas_m2(self) -> Array:
        """Return each run's true area. In degrees or Web Mercator, that changes from row to row."""
        rows = np.linspace(0, self.grid.height, _AREA_SAMPLES)
        places = np.column_stack([np.full(len(rows), self.grid.width / 2), rows])
        pixel_m2 = np.abs(np.linalg.det(self.grid.pixels_to_metres(places)))
        per_row = np.interp(np.arange(self.grid.height) + 0.5, rows, pixel_m2)
        return (self.ends - self.starts) * per_row[self.starts // self.grid.width]

    def pixels(self, strip: Window) -> Array:
        """Return a strip of whole rows as an array."""
        offset = strip.row * strip.width
        here = slice(*np.searchsorted(self.starts, [offset, offset + strip.area]))
        lengths = np.diff(self.starts[here], append=offset + strip.area)
        return self.ids[here].repeat(lengths).reshape(-1, strip.width)

    def patch_means(self, read: Callable[[Window], Array]) -> Array:
        """Return the mean over each patch of values on the same grid, ignoring NaN."""
        parts = []
        for strip in strip_windows(self.grid):
            offset = strip.row * strip.width
            here = slice(*np.searchsorted(self.starts, [offset, offset + strip.area]))
            parts.append(run_sums(read(strip), self.starts[here] - offset))
        return self.means_of(np.concatenate(parts, axis=1))

    def means_of(self, sums: Array) -> Array:
        """Turn the runs' sums and counts into each patch's mean."""
        summed, count = (np.bincount(self.patches, part) for part in sums)
        return summed / np.where(count > 0, count, np.nan)

    def _sharing_an_edge(self, same_class: bool) -> tuple[Array, Array]:
        upper, lower = self.stacked
        chosen = (self.ids[upper] == self.ids[lower]) == same_class
        upper, lower, width = upper[chosen], lower[chosen], self.grid.width
        overlap = self.starts[lower] < self.ends[upper] + width
        overlap &= self.starts[upper] + width < self.ends[lower]
        return upper[overlap], lower[overlap]

    def neighbouring_patches(self) -> tuple[Array, Array]:
        """Return the pairs of patches that share an edge, each perhaps many times."""
        upper, lower = self._sharing_an_edge(same_class=False)
        right = np.flatnonzero(self.starts % self.grid.width)
        return self.patches[np.append(upper, right - 1)], self.patches[np.append(lower, right)]

    def patches_along(self, row: int) -> Array:
        """Return the patch at each pixel of a row, which counts from the end if it is negative."""
        window = Window(0, row % self.grid.height, self.grid.width, 1)
        return replace(self, ids=self.patches).pixels(window)[0]

    def relabelled(self, patch_ids: Array) -> Runs:
        """Give each patch another class."""
        return self.with_ids(patch_ids[self.patches])

    def with_ids(self, ids: Array) -> Runs:
        """Give each run another id."""
        begins = (self.starts % self.grid.width == 0) | (ids != np.roll(ids, 1))
        return Runs(self.grid, self.starts[begins], ids[begins])


class Strip(NamedTuple):
    """Some whole rows of a map, as runs on a grid of their own."""

    window: Window
    runs: Runs

    @property
    def starts(self) -> Array:
        """Where the runs start, counted from the top of the whole map."""
        return self.runs.starts + self.window.row * self.window.width

    def sums(self, values: RasterFile | None) -> Array:
        """Return each run's sum and count of a raster's values. With no raster, both are 0."""
        if values is None:
            return np.zeros((2, len(self.runs.ids)), np.uint8)
        return run_sums(values.floats(self.window, [1]), self.runs.starts)


def read_strips(classes: IdSource, progress: Progress) -> Iterator[Strip]:
    """Go down a raster."""
    for window in progress.track(strip_windows(classes.grid)):
        yield Strip(window, Runs.of(classes.grid.part(window), classes.read(window)))


def components(first: Array, second: Array, count: int) -> Array:
    """Number the connected groups of `count` nodes, given the pairs that are linked."""
    links = csr_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def run_sums(values: Array, starts: Array) -> Array:
    """Return the sum and the count of the values in each run of a strip, ignoring NaN."""
    values, lengths = values.ravel(), np.diff(starts, append=values.size)
    sums = np.stack([np.add.reduceat(values, starts, dtype=np.float32), lengths], dtype=np.float32)
    if not np.isfinite(sums[0]).all():
        known = np.isfinite(values)
        sums[:] = [
            np.add.reduceat(own, starts, dtype=np.float32)
            for own in (np.where(known, values, 0), known)
        ]
    return sums


def strip_windows(grid: Grid) -> list[Window]:
    """Split a grid into strips of whole rows."""
    return grid.whole.tiles(grid.width, max(_STRIP_PX // grid.width, 1))
