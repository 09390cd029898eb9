"""Lay two maps on one grid, and tell real change from slivers and doubt."""

import enum
import math
from typing import NamedTuple

import numpy as np

from ...errors import UserError
from ..arrays import Array
from ..classes import lookup_table
from ..geo.grid import Grid, Window
from ..raster.classmap import ClassRaster
from ..raster.discs import combined_over, disc, reach_px
from ..review.confidence import Confidence

MAX_TOLERANCE_PX = 256
_USUAL_TOLERANCE_PX = 2
_TILE_PX = 1024


class Status(enum.IntEnum):
    """What became of a pixel that both maps cover."""

    PERSISTENT = 1
    CHANGED = 2
    SLIVER = 3
    DOUBTFUL = 4


class Date(NamedTuple):
    """One date's map, and how sure it is."""

    classes: ClassRaster
    confidence: Confidence | None = None


class TwoDates:
    """Gives each pixel one code for both its classes and its status, or 0 if either is unmapped.

    The grid is the finer map's, over the ground that both reach.
    """

    def __init__(
        self, before: Date, after: Date, tolerance_m: float | None, min_confidence: float
    ) -> None:
        self._dates, self._min_confidence = (before, after), min_confidence
        old, new = before.classes, after.classes
        if (
            old.grid.crs is None or new.grid.crs is None
        ) and old.grid.transform != new.grid.transform:
            raise UserError(f"{old.name} and {new.name} have other grids, so both need a CRS.")
        new_legend, new_ids = new.legend.to_byte_ids()
        self.legend, old_ids = new_legend.joined(old.legend)
        self.legend.require_byte_ids()
        self._tables = [lookup_table(ids).astype(np.uint8) for ids in (old_ids, new_ids)]
        self.shared_ids = set(old_ids.values()) & set(new_ids.values())
        is_finer = old.grid.pixel_area_m2() < 0.99 * new.grid.pixel_area_m2()
        fine, coarse = (old.grid, new.grid) if is_finer else (new.grid, old.grid)
        if not (common := fine.window_of(coarse)).area:
            raise UserError(f"{old.name} and {new.name} do not overlap. Check their CRS.")
        self.grid = fine.part(common)
        usual_m = _USUAL_TOLERANCE_PX * max(coarse.pixel_size_m() or [1])
        self.tolerance_m = usual_m if tolerance_m is None else tolerance_m
        self._margin = reach_px(self.grid, self.tolerance_m)
        if self._margin > MAX_TOLERANCE_PX:
            raise UserError(
                f"A tolerance of {self.tolerance_m:.3g} m is {self._margin:,} of the finer map's "
                f"pixels, and the limit is {MAX_TOLERANCE_PX}. Give a smaller TOLERANCE_M."
            )
        self._disc = disc(self.grid, self.tolerance_m)

    @staticmethod
    def decode(codes: Array) -> tuple[Array, Array, Array]:
        """Return the earlier id, the later id and the status in each code."""
        return codes >> 16, codes >> 8 & 255, codes & 255

    def read(self, window: Window) -> Array:
        """Return a window's codes."""
        codes = np.empty((window.height, window.width), np.int32)
        for tile in window.tiles(max(_TILE_PX, math.ceil(_TILE_PX**2 / window.height))):
            codes[tile.within(window).slices] = self._codes(tile)
        return codes

    def _codes(self, tile: Window) -> Array:
        wider = tile.grown(self._margin)
        around = [
            table.take(date.classes.sample(self.grid.part(wider)))
            for date, table in zip(self._dates, self._tables, strict=True)
        ]
        old, new = (ids[tile.within(wider).slices] for ids in around)
        is_seen = (old > 0) & (new > 0)
        status = np.full(old.shape, Status.PERSISTENT, np.uint8)
        if (differs := is_seen & (old != new)).any():
            # A shift within the tolerance leaves each map's class close by in the other map.
            is_sliver = self._is_near(new, around[0], differs) & self._is_near(
                old, around[1], differs
            )
            is_doubtful = self._is_doubtful(self.grid.part(tile), differs)
            status[differs] = np.select(
                [is_sliver, is_doubtful], [Status.SLIVER, Status.DOUBTFUL], Status.CHANGED
            )
        return (old.astype(np.int32) << 16 | new.astype(np.int32) << 8 | status) * is_seen

    def _is_near(self, wanted: Array, other: Array, chosen: Array) -> Array:
        """Tell whether each chosen pixel's class occurs within the tolerance in the other map.

        Each class is a bit, so one pass finds eight. Ground that was not mapped could be any.
        """
        wanted = wanted[chosen]
        found, ids = np.zeros(len(wanted), bool), np.flatnonzero(np.bincount(wanted))
        for group in np.split(ids, range(8, len(ids), 8)):
            bits = np.zeros(256, np.uint8)
            bits[group] = 1 << np.arange(len(group))
            present = np.append(np.uint8(255), bits[1:]).take(other)
            (near,) = combined_over(present[None], [self._disc], self._margin, np.bitwise_or)
            found |= near[0][chosen] & bits[wanted] > 0
        return found

    def _is_doubtful(self, grid: Grid, chosen: Array) -> Array:
        found = np.zeros(chosen.sum(), bool)
        for _, confidence in self._dates:
            if confidence:
                found |= ~(confidence.sample(grid)[chosen] >= self._min_confidence)
        return found
