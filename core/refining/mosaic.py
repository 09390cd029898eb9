"""Refine a whole label raster, tile by tile, with no seams."""

import math
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..geo.grid import Window
from ..outlining.chips import CHIP_PX, MASK_PX
from ..outlining.encodings import ColourImage
from ..outlining.outliner import CELL_PX
from ..parallel import BlockRunner, in_order
from ..raster.classmap import ClassRaster
from ..raster.imagery import Picture
from ..raster.upsampling import bilinear
from ..raster.writing import class_writer
from .refiner import SURE, MaskSam, RefinerSettings, class_logits

# Neighbouring tiles share this many cells, across which one fades into the other.
_OVERLAP_CELLS = 32
_STRIDE_CELLS = MASK_PX - _OVERLAP_CELLS
_REACH_CELLS = 24
_BLOCK_PX = 1024


class Moved(NamedTuple):
    """A class's pixels before refinement, and how many it lost and gained."""

    name: str
    before_px: int
    lost_px: int
    gained_px: int


class Opinions:
    """SAM's logits for some classes, on cells that cover the image. Each tile is encoded once."""

    def __init__(
        self,
        sam: MaskSam,
        image: ColourImage,
        labels: ClassRaster,
        ids: Sequence[int],
        settings: RefinerSettings,
        run: BlockRunner = in_order,
    ) -> None:
        self._sam, self._image, self._labels, self._settings = sam, image, labels, settings
        self.ids, grid = ids, image.grid
        self._run, self._reading = run, threading.Lock()
        sides = (n * MASK_PX / settings.tile_px for n in (grid.width, grid.height))
        self.cells = grid.resized(*(math.ceil(side) for side in sides))
        self._scaled = grid.resized(CELL_PX * self.cells.width, CELL_PX * self.cells.height)
        self._tiles: dict[Window, dict[int, Array]] = {}
        fade = np.minimum((np.arange(MASK_PX) + 0.5) / _OVERLAP_CELLS, 1, dtype=np.float32)
        self._weights = np.outer(*[fade * fade[::-1]] * 2)

    def over(self, window: Window) -> Array:
        """Return (classes, rows, cols) logits. Windows must come from the top down."""
        self._tiles = {t: v for t, v in self._tiles.items() if t.row + t.height > window.row}
        sums = np.zeros((len(self.ids), window.height, window.width), np.float32)
        total = np.zeros(sums.shape[1:], np.float32)
        tiles = self._tiles_over(window)
        missing = [tile for tile in tiles if tile not in self._tiles]
        # One tile's prompts are worked out while the other is in the network.
        refined = self._run(self._refined, missing, 2) if missing else []
        for tile, (channels, *planes) in zip(missing, refined, strict=True):
            self._tiles[tile] = dict(zip(channels.tolist(), planes, strict=True))
        for tile in tiles:
            shared = tile.clipped(window)
            here, there = shared.within(window).slices, shared.within(tile).slices
            total[here] += self._weights[there]
            for channel, logits in self._tiles[tile].items():
                sums[channel][here] += self._weights[there] * (logits[there] + SURE)
        return sums / total - SURE

    def _tiles_over(self, window: Window) -> list[Window]:
        cols, rows = (
            [
                start
                for start in range(0, max(length - _OVERLAP_CELLS, 1), _STRIDE_CELLS)
                if first - MASK_PX < start < first + count
            ]
            for first, count, length in (
                (window.col, window.width, self.cells.width),
                (window.row, window.height, self.cells.height),
            )
        )
        return [Window(col, row, MASK_PX, MASK_PX) for row in rows for col in cols]

    def _read(self, tile: Window) -> tuple[Array, Picture | None]:
        """Return a tile's labels, and its imagery if there is anything to refine."""
        rough = self._labels.sample(self.cells.part(tile))
        if not np.isin(rough, self.ids).any():
            return rough, None
        chip = Window(CELL_PX * tile.col, CELL_PX * tile.row, CHIP_PX, CHIP_PX)
        return rough, self._image.read(self._scaled, chip)

    def _refined(self, tile: Window) -> list[Array]:
        """Return the channels that a tile has, and then the logits of each."""
        with self._reading:
            rough, picture = self._read(tile)
        if picture is None:
            return [np.empty(0, int)]
        masks = {n: mask for n, own in enumerate(self.ids) if (mask := rough == own).any()}
        valid = picture.valid[CELL_PX // 2 :: CELL_PX, CELL_PX // 2 :: CELL_PX] & (rough > 0)
        features = self._sam.encode(picture.pixels)
        logits = (
            class_logits(self._sam, features, own & valid, valid, self._settings)
            for own in masks.values()
        )
        return [np.array(list(masks)), *(own.astype(np.float16) for own in logits)]


def settle(rough: Array, logits: Array, ids: Sequence[int], reach_px: float) -> Array:
    """Return new labels, given (classes, rows, cols) logits for the classes in `ids`.

    A pixel keeps its class if that still claims it, and otherwise goes to the surest claim.
    With none, a refined class's pixel goes to the nearest unrefined class within reach.
    """
    own_claim = np.zeros(rough.shape, bool)
    for class_id, plane in zip(ids, logits, strict=True):
        own_claim |= (rough == class_id) & (plane > 0)
    is_claimed, is_refined = logits.max(axis=0) > 0, np.isin(rough, ids)
    surest = np.array(ids, rough.dtype)[logits.argmax(axis=0)]
    labels = np.where(is_claimed & ~own_claim & (rough > 0), surest, rough)
    released, heirs = is_refined & ~is_claimed, ~is_refined & (rough > 0)
    if released.any() and heirs.any():
        distance, nearest = ndimage.distance_transform_edt(~heirs, return_indices=True)
        np.copyto(labels, rough[*nearest], where=released & (distance <= reach_px))
    return labels


def write_refined(
    path: Path, labels: ClassRaster, image: ColourImage, opinions: Opinions, progress: Progress
) -> list[Moved]:
    """Write the refined labels on the image's grid. Unlabelled ground stays so."""
    grid, cells = image.grid, opinions.cells
    scales = cells.width / grid.width, cells.height / grid.height
    reach_px = math.ceil(_REACH_CELLS / scales[0])
    counts = np.zeros((3, 256), np.int64)
    with class_writer(path, grid, labels.legend) as writer:
        for block in progress.track(grid.whole.tiles(_BLOCK_PX)):
            wider = block.grown(reach_px).clipped(grid.whole)
            rough = labels.sample(grid.part(wider)).astype(np.uint8)
            inner = block.within(wider).slices
            if not rough[inner].any():
                continue
            cols, rows = (
                (np.arange(first, first + count) + 0.5) * scale
                for first, count, scale in zip(wider[:2], wider[2:], scales, strict=True)
            )
            corners = np.array([[cols[0], rows[0]], [cols[-1], rows[-1]]])
            window = Window.around(corners).grown(1).clipped(cells.whole)
            logits = bilinear(opinions.over(window), cols - window.col, rows - window.row)
            before, after = rough[inner], settle(rough, logits, opinions.ids, reach_px)[inner]
            writer.write(block, after)
            changed = before != after
            for row, ids in enumerate((before.ravel(), before[changed], after[changed])):
                counts[row] += np.bincount(ids, minlength=256)
        if not counts.any():
            raise UserError(f"{labels.name} has no labels on the imagery. Check their CRS.")
    return [Moved(habitat.name, *counts[:, habitat.id].tolist()) for habitat in labels.legend]
