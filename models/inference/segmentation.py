"""Stream an orthomosaic through a model into a map."""

import math
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.classes import HabitatClass, Legend
from ...core.geo.grid import Window
from ...core.parallel import BlockRunner, in_order
from ...core.raster.room import require_room
from ...core.raster.upsampling import bilinear, upsample
from ...core.raster.writing import class_writer, in_steps, probability_writer
from ...errors import UserError
from ...progress import Progress
from ..card import TRAINING_ID_KEY
from .model import Runtime
from .overlapping import OverlappingWindows
from .tiling import Piece, Scene

# One tile is being read, one is in the network, and one is being upsampled.
_THREADS = 3
_FLOAT_BYTES_PER_TILE = 88 * 2**20
# Stands in where imagery has no CRS.
_USUAL_PIXEL_M = 0.01
_FAMILIARITY = Legend(
    (HabitatClass(1, "Familiar", "#e4e7e8"), HabitatClass(2, "Unfamiliar", "#d7191c"))
)


class MapFiles(NamedTuple):
    """Where the map goes, and the extras that were asked for."""

    classes: Path
    confidence: Path | None = None
    probabilities: Path | None = None
    unfamiliar: Path | None = None


class TileMapper:
    """Turns a tile into a plane for each of the files. Any thread may call it."""

    def __init__(self, scene: Scene, runtime: Runtime, files: MapFiles) -> None:
        self.scene, self.runtime, self.files, card = scene, runtime, files, scene.card
        self._windows = card.windows and OverlappingWindows(runtime, scene, card.windows)
        self._thresholds = [card.thresholds[name] for name in card.classes.names if card.thresholds]

    def tiles(self) -> list[Window]:
        """Return the largest tiles whose network and results keep memory in bounds."""
        card = self.scene.card
        # A network that keeps the full resolution needs several times the memory per pixel.
        is_fine = card.output_stride == 1 and not self._windows
        floats_per_px = len(card.classes) / card.output_stride**2
        # Room for confidence is always left, so that asking for it cannot change one pixel.
        floats_per_px += 1 + len(card.classes) * bool(self.files.probabilities)
        results_px = math.isqrt(int(_FLOAT_BYTES_PER_TILE / (4 * floats_per_px)))
        return self.scene.tiles(min(self.runtime.tile_px // (1 + is_fine), results_px))

    def predict(self, piece: Piece) -> Array:
        """Return a piece's (classes, rows, cols) probabilities, at the model's output stride."""
        return self._windows(piece) if self._windows else self.runtime(piece.pixels)

    def __call__(self, tile: Window) -> list[Array]:
        """A forest always adds the plane of unfamiliar ground. Nodata gives no planes."""
        if (piece := self.scene.read(tile)) is None:
            return []
        valid, legend = piece.valid, self.scene.card.classes
        found = self.predict(piece)
        classes, *extras = upsample(
            found[: len(legend)],
            legend.ids,
            piece.across.cells,
            piece.down.cells,
            confidence=self.files.confidence is not None,
            probabilities=self.files.probabilities is not None,
            thresholds=self._thresholds,
        )
        classes *= valid
        planes = [classes, *(in_steps(extra, valid) for extra in extras if extra is not None)]
        if self.scene.card.features:
            strangeness = bilinear(found[-1:], piece.across.cells, piece.down.cells)[0]
            planes.append((1 + (strangeness > 1).view(np.uint8)) * valid)
        return planes


def write_map(
    mapper: TileMapper, progress: Progress, run: BlockRunner = in_order, mark: str | None = None
) -> float:
    """Map a scene, and return the share of it that the model calls unfamiliar.

    Reading, inference and writing overlap, with a few tiles in memory.
    """
    scene, files, tiles = mapper.scene, mapper.files, mapper.tiles()
    card, grid, legend = scene.card, scene.grid, scene.card.classes
    progress.info(f"Mapping with {mapper.runtime.description}.")
    float_bands = bool(files.confidence) + len(legend) * bool(files.probabilities)
    require_room(files.classes, scene.wanted_px, scene.imagery, float_bands)
    mapped_px = unfamiliar_px = 0
    with ExitStack() as stack:
        writers = [stack.enter_context(class_writer(files.classes, grid, legend))]
        for path, bands in ((files.confidence, None), (files.probabilities, legend)):
            if path:
                writers.append(stack.enter_context(probability_writer(path, grid, bands)))
        if files.unfamiliar:
            writers.append(stack.enter_context(class_writer(files.unfamiliar, grid, _FAMILIARITY)))
        for writer in writers:
            writer.mark(mark)
        writers[0].set_training_id(card.origin.get(TRAINING_ID_KEY))
        results = stack.enter_context(closing(run(mapper, tiles, _THREADS)))
        for tile, planes in zip(progress.stage(0, 0.95).track(tiles), results, strict=True):
            for writer, values in zip(writers, planes, strict=False):
                writer.write(tile, values)
            if planes:
                mapped_px += int(np.count_nonzero(planes[0]))
            if planes and card.features:
                unfamiliar_px += int(np.count_nonzero(planes[-1] > 1))
        if not mapped_px:
            raise UserError("There is nothing to map: every pixel is nodata or outside the area.")
    if card.min_area_m2:
        from ...core.results.sieving import sieve  # It loads SciPy, which other models need not.

        pixel_m = grid.pixel_size_m() or (_USUAL_PIXEL_M, _USUAL_PIXEL_M)
        min_px = round(card.min_area_m2 / math.prod(pixel_m))
        sieve(files.classes, min_px, progress.stage(0.95, 1))
    return unfamiliar_px / mapped_px
