"""Cut a map into pieces that can each be judged with one decision."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...progress import Progress
from ..arrays import Array
from ..geo.grid import Grid, Window
from ..geo.shapes import Shapes
from ..labels.evidence import Evidence
from ..raster.classmap import ClassRaster
from ..results.runs import Runs
from .confidence import Confidence
from .notes import Notes

# Every border is doubtful over a few pixels. Such a rim belongs to the patch inside it.
_CELL_PX, _RIM_CELLS = 4, 2
# A key holds the class, then the tier, then the colour of a chequerboard square.
_TIERS, _SQUARES = 3, 2
_BAND_PX, _FEWEST_MARGINS = 2**25, 4


class Thresholds(NamedTuple):
    """The least confidence of the two upper tiers."""

    moderate: float
    high: float

    def tier(self, confidence: Array) -> Array:
        """Return 0 for low, 1 for moderate and 2 for high. Unknown confidence is low."""
        # Rasters hold float32, in which 0.9 is a little less than 0.9.
        moderate, high = (confidence >= least - 1e-6 for least in self)
        return moderate.astype(np.uint8) + high


@dataclass(frozen=True)
class Keys:
    """A map's classes split by tier, with 0 on ground that is settled or outside the area."""

    classes: ClassRaster
    confidence: Confidence
    thresholds: Thresholds
    notes: Notes
    area: Shapes | None

    @property
    def grid(self) -> Grid:
        """The map's grid."""
        return self.classes.grid

    def read(self, window: Window) -> Array:
        """Return the keys of a strip of whole rows."""
        reach = _CELL_PX * (_RIM_CELLS + 1)
        top = max(window.row - reach, 0) // _CELL_PX * _CELL_PX
        wider = Window(0, top, window.width, window.row - top + window.height + reach)
        wider = wider.clipped(self.grid.whole)
        ids = self.classes.read(wider)
        cell_ids = ids[::_CELL_PX, ::_CELL_PX]
        cell_tiers = self.thresholds.tier(self.confidence.read(wider)[::_CELL_PX, ::_CELL_PX])
        keys = ids.astype(np.int32) * (_TIERS * _SQUARES)
        for class_id in np.unique(cell_ids[(cell_tiers > 0) & (cell_ids > 0)]):
            near = ndimage.maximum_filter(cell_tiers * (cell_ids == class_id), 2 * _RIM_CELLS + 1)
            tiers = (near * np.uint8(_SQUARES)).repeat(_CELL_PX, 1).repeat(_CELL_PX, 0)
            keys += tiers[: wider.height, : wider.width] * (ids == class_id)
        rows = window.within(wider).slices
        return keys[rows] * ~self._settled(window, ids[rows])

    def _settled(self, window: Window, ids: Array) -> Array:
        grid, visits = self.grid.part(window), self.notes.visits
        settled = np.zeros(ids.shape, bool)
        if layers := [layer for layer in self.notes.layers if layer.shapes.touch(grid)]:
            known = Evidence(layers).combine(grid)
            # Rejected ground comes up again if it is now mapped as something else.
            settled |= (known.ids > 0) | (known.rejected_ids == ids).any(axis=0)
        if visits is not None and visits.touch(grid):
            settled |= visits.draw(grid) > 0
        return settled if self.area is None else settled | (self.area.draw(grid) == 0)


class Band(NamedTuple):
    """Some rows of a map, cut into pieces. Those that are `chosen` belong to no other band."""

    window: Window
    runs: Runs
    chosen: Array

    @property
    def ids(self) -> Array:
        """Each piece's class."""
        return self.runs.patch_ids // (_TIERS * _SQUARES)

    def means(self, read: Callable[[Window], Array]) -> Array:
        """Return each piece's mean of values that are read in windows of the whole map."""
        return self.runs.patch_means(_Rows(self.runs.grid, self.window.row, read).read)


@dataclass(frozen=True)
class _Rows:
    grid: Grid
    top: int
    read_whole: Callable[[Window], Array]

    def read(self, window: Window) -> Array:
        return self.read_whole(window._replace(row=window.row + self.top))


def cut_pieces(keys: Keys, smallest_px: int, side_px: int, progress: Progress) -> Iterator[Band]:
    """Yield the pieces a band at a time, leaving out those under an area.

    No piece is as tall as two squares, so with that margin a band sees its own pieces whole.
    """
    grid, margin = keys.grid, _SQUARES * side_px
    rows = margin * max(_BAND_PX // (margin * grid.width), _FEWEST_MARGINS)
    for core in progress.track(grid.whole.tiles(grid.width, rows)):
        window = core.grown(margin).clipped(grid.whole)
        runs = _chequered(Runs.read(_Rows(grid.part(window), window.row, keys.read)), side_px)
        tops = np.full(len(runs.patch_ids), grid.height)
        np.minimum.at(tops, runs.patches, runs.starts // grid.width + window.row)
        is_own = (tops >= core.row) & (tops < core.row + core.height)
        yield Band(window, runs, is_own & (runs.patch_ids > 0) & (runs.patch_areas >= smallest_px))


def _chequered(runs: Runs, side_px: int) -> Runs:
    """Cut the pieces that would not fit one look along the lines of a chequerboard."""
    width = runs.grid.width
    rows, cols = np.divmod(runs.starts, width)
    last_cols = cols + runs.ends - runs.starts - 1
    spans = np.zeros(len(runs.patch_ids), int)
    for first, last in ((rows, rows), (cols, last_cols)):
        low, high = np.full(len(spans), np.iinfo(np.int64).max), np.zeros(len(spans), np.int64)
        np.minimum.at(low, runs.patches, first)
        np.maximum.at(high, runs.patches, last)
        spans = np.maximum(spans, high - low)
    is_cut = (spans > 1.5 * side_px)[runs.patches] & (runs.ids > 0)
    counts = np.where(is_cut, last_cols // side_px - cols // side_px + 1, 1)
    run = np.arange(len(counts)).repeat(counts)
    square = cols[run] // side_px + np.arange(len(run)) - (counts.cumsum() - counts)[run]
    starts = rows[run] * width + np.maximum(cols[run], square * side_px)
    colour = (square + rows[run] // side_px) % _SQUARES * is_cut[run]
    return Runs(runs.grid, starts, (runs.ids[run] + colour).astype(np.int32))
