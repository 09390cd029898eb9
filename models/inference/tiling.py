"""How an orthomosaic is cut up for a model, so that no tile border shows."""

import hashlib
import math
import threading
from typing import NamedTuple

import numpy as np
import shapely

from ...core.arrays import Array
from ...core.geo.grid import Window
from ...core.geo.shapes import Shapes
from ...core.raster.cache import MOST_CACHE_BYTES
from ...core.raster.imagery import Imagery, Picture
from ...core.raster.writing import TILE_PX
from ...errors import UserError
from ...progress import Progress
from ..card import ModelCard

# Past this the imagery cannot show what the model learnt, and the work explodes.
MAX_ENLARGEMENT = 10
_MOST_STRIPED_ROWS = 2048
_INPUT_BYTES_PER_TILE = 48 * 2**20


class Span(NamedTuple):
    """The model pixels that a run of image pixels needs, along one axis.

    `cells` says where each image pixel's centre falls in the network's output.
    """

    start: int
    length: int
    cells: Array


class Piece(NamedTuple):
    """The model's input for a tile, which of the tile's pixels to map, and its two spans."""

    pixels: Array
    valid: Array
    across: Span
    down: Span

    @property
    def window(self) -> Window:
        """Where the input lies among the model's pixels."""
        return Window(self.across.start, self.down.start, self.across.length, self.down.length)

    def needs(self, cells: Window) -> bool:
        """Tell whether any pixel to be mapped draws on these cells of the network's output."""
        rows, cols = (
            slice(*np.searchsorted(axis.cells, [own.start - 0.5, own.stop + 0.5], side="right"))
            for axis, own in zip((self.down, self.across), cells.slices, strict=True)
        )
        return bool(self.valid[rows, cols].any())


def span(first: int, count: int, scale: float, card: ModelCard) -> Span:
    """Plan one axis. `scale` is model pixels per image pixel.

    Every span starts on a multiple of the network's deepest stride, so that all
    tiles see the ground through one lattice.
    """
    centres = (np.arange(first, first + count) + 0.5) * scale
    multiple = card.size_multiple
    start = math.floor((centres[0] - card.margin_px) / multiple) * multiple
    end = math.ceil((centres[-1] + card.margin_px) / multiple) * multiple
    return Span(start, end - start, (centres - start) / card.output_stride)


class Scene:
    """An orthomosaic at a model's resolution, limited to an area. Any thread may read it."""

    def __init__(
        self, imagery: Imagery, card: ModelCard, area: Shapes | None, progress: Progress
    ) -> None:
        card.prepare(imagery)
        self.grid, self.card = imagery.grid, card
        self.imagery, self._area, self._reading = imagery, area, threading.Lock()
        self.model_grid = self.grid.at_resolution(card.resolution_m)
        self._scales = (
            self.model_grid.width / self.grid.width,
            self.model_grid.height / self.grid.height,
        )
        self._report_resolution(progress)
        if imagery.has_nodata_marker:
            progress.info(f"{imagery.name} has a collar of {imagery.collar:g}, taken as nodata.")
        elif imagery.collar is not None:
            colour = "white" if imagery.collar else "black"
            progress.info(f"{imagery.name} has a {colour} collar, which is left unmapped.")
        self.model_extent = self.model_grid.whole
        self.model_px = self.model_extent.area
        if area is not None:
            tiles = area.tiles(self.model_grid, 512)
            self.model_px = sum(tile.area for tile in tiles)
            corners = [(t.col, t.row, t.col + t.width - 1, t.row + t.height - 1) for t in tiles]
            self.model_extent = Window.around(np.array(corners).reshape(-1, 2))

    @property
    def identity(self) -> str:
        """Text that changes with the imagery and the area."""
        area = b"".join(shapely.to_wkb(self._area.geometries)) if self._area else b""
        return f"{self.imagery.identity} {hashlib.sha256(area).hexdigest()}"

    @property
    def wanted_px(self) -> int:
        """About how many of the image's pixels lie in the area."""
        return round(self.model_px / math.prod(self._scales))

    def tiles(self, side_px: int) -> list[Window]:
        """Split the image into tiles of at most this side, in its pixels and in the model's."""
        input_px = math.isqrt(_INPUT_BYTES_PER_TILE // self.imagery.bytes_per_px)
        limits = [min(side_px / max(scale, 1), input_px / scale) for scale in self._scales]
        if self.imagery.is_striped:
            # A row of tiles must fit GDAL's cache, or each would decode the same strips again.
            cached_rows = 0.7 * MOST_CACHE_BYTES / self.imagery.row_bytes
            margins = 2 * self.card.margin_px / self._scales[1]
            limits[1] = min(limits[1], _MOST_STRIPED_ROWS, max(cached_rows - margins, 2 * TILE_PX))
        sides = []
        for length, largest in zip((self.grid.width, self.grid.height), limits, strict=True):
            # Tiles that end on the output file's blocks are compressed only once.
            unit = TILE_PX if largest >= TILE_PX else 1
            even = length / math.ceil(length / (largest // unit * unit))
            sides.append(math.ceil(even / unit) * unit)
        return self.grid.whole.tiles(*sides)

    def read(self, tile: Window) -> Piece | None:
        """Return what is needed to map a tile, or None where there is nothing to map."""
        wanted = None
        if (
            self._area is not None
            and not (wanted := self._area.draw(self.grid.part(tile)) > 0).any()
        ):
            return None
        across = span(tile.col, tile.width, self._scales[0], self.card)
        down = span(tile.row, tile.height, self._scales[1], self.card)
        window = Window(across.start, down.start, across.length, down.length)
        with self._reading:
            picture = self.imagery.read(self.model_grid, window)
            if self.model_grid is self.grid:
                valid = picture.valid[tile.within(window).slices]
            else:
                valid = self.imagery.valid(tile)
        if wanted is not None:
            valid = valid & wanted
        return Piece(picture.pixels, valid, across, down) if valid.any() else None

    def read_wanted(self, window: Window) -> Picture:
        """Read a window of model pixels, calling valid only those to be mapped."""
        with self._reading:
            pixels, valid = self.imagery.read(self.model_grid, window)
        if self._area is not None:
            valid &= self._area.draw(self.model_grid.part(window)) > 0
        return Picture(pixels, valid)

    def _report_resolution(self, progress: Progress) -> None:
        name, resolution_m = self.imagery.name, self.card.resolution_m
        size_m = self.grid.pixel_size_m()
        if size_m is None or resolution_m is None:
            cause = f"{name} has no CRS" if size_m is None else "The model has no resolution"
            progress.warn(f"{cause}, so the model runs on the pixels as they are.")
        elif self.model_grid is not self.grid:
            sizes = (
                f"{name} has {100 * size_m[0]:.3g} cm pixels, the model {100 * resolution_m:.3g} cm"
            )
            if max(self._scales) > MAX_ENLARGEMENT:
                raise UserError(
                    f"{sizes}: over {MAX_ENLARGEMENT} times coarser. Check the image's CRS, "
                    "or train a model at its resolution."
                )
            progress.info(f"Resampling: {sizes}.")
