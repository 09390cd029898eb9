"""Coarse labels: the best normalised score, on an orthomosaic's grid."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..geo.grid import Grid, Window, sample_nearest
from ..raster.classmap import BLOCK_PX
from ..raster.imagery import Imagery
from ..raster.scoremap import ScoreRaster
from ..raster.writing import class_writer
from .interpolation import ScoreSurface, require_triangles
from .normalisation import best_class
from .overlap import inside
from .pool import ScorePool

_ScoreReader = Callable[[Window], Array]
_CELL_TILE = 256


def write_coarse_labels(
    path: Path, pool: ScorePool, imagery: Imagery, max_gap_m: float | None, progress: Progress
) -> None:
    """Label the surveyed pixels of an orthomosaic. Later sources lie over earlier ones."""
    normalisation, ids = pool.normalisation(), pool.choice.legend.ids
    sources = _survey_sources(pool, imagery.grid, max_gap_m)
    sources += [_raster_source(raster, pool) for raster in pool.rasters]

    def labeller(read: _ScoreReader) -> Callable[[Window], Array]:
        def label(window: Window) -> Array:
            cells = np.empty((window.height, window.width), np.uint8)
            for tile in window.tiles(_CELL_TILE):
                cells[tile.within(window).slices] = best_class(normalisation.apply(read(tile)), ids)
            return cells

        return label

    labelled_px = 0
    with class_writer(path, imagery.grid, pool.choice.legend) as writer:
        for window in progress.track(imagery.grid.whole.tiles(BLOCK_PX)):
            labels = np.zeros((window.height, window.width), np.uint8)
            for grid, read in sources:
                layer = sample_nearest(labeller(read), grid, imagery.grid.part(window))
                np.copyto(labels, layer, where=layer > 0, casting="unsafe")
            if labels.any():
                labels *= imagery.valid(window)
                labelled_px += int(np.count_nonzero(labels))
                writer.write(window, labels)
        if not labelled_px:
            raise UserError(f"The scores do not overlap any part of {imagery.name} that has data.")


def _survey_sources(
    pool: ScorePool, image: Grid, max_gap_m: float | None
) -> list[tuple[Grid, _ScoreReader]]:
    # Frames just off the image still shape the scores at its edge. Other sites' do not.
    margin_px = max(image.shape)
    nearby = [
        replace(s, used=s.used & inside(s.survey.lonlat, image, margin_px)) for s in pool.surveys
    ]
    surface = ScoreSurface([s.triangulate(max_gap_m) for s in nearby if s.used.any()])
    if not surface.surveys:
        return []
    require_triangles(surface)
    grid = surface.natural_grid()
    return [(grid, lambda window: surface.on(grid.part(window)))]


def _raster_source(raster: ScoreRaster, pool: ScorePool) -> tuple[Grid, _ScoreReader]:
    return raster.grid, lambda window: pool.choice.merge(raster.read(window))
