"""The `interpolate` step."""

import numpy as np

from ...core.raster.writing import TILE_PX, probability_writer
from ...core.survey.interpolation import ScoreSurface, require_triangles
from ...errors import UserError
from ...progress import Progress
from ...steps.survey import Interpolate
from .surveys import read_scores

MAX_CELLS = 500_000_000


def run(step: Interpolate, progress: Progress) -> None:
    """Write a band of interpolated scores for each class."""
    pool = read_scores(step, step.input, progress)
    surface = ScoreSurface([survey.triangulate(step.max_gap_m) for survey in pool.surveys])
    require_triangles(surface)
    grid = surface.natural_grid(step.cell_size_m)
    cell_m = grid.transform.a
    if grid.whole.area > MAX_CELLS:
        raise UserError(
            f"The frames span {grid.width * cell_m:,.0f} by {grid.height * cell_m:,.0f} m, "
            f"which is over {MAX_CELLS:,} cells of {cell_m:.3g} m. Interpolate each site alone, "
            "or raise CELL_SIZE_M."
        )
    gap_m = max(survey.max_gap_m for survey in surface.surveys)
    progress.info(f"Cells are {cell_m:.3g} m. Gaps wider than {gap_m:.3g} m stay empty.")
    with probability_writer(step.output, grid, pool.choice.legend) as writer:
        for tile in progress.track(surface.covered_tiles(grid, TILE_PX)):
            writer.write(tile, np.moveaxis(surface.on(grid.part(tile)), -1, 0))
