"""What the rasters and points must offer before a forest is grown on them."""

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..classes import Legend
from ..labels.points import TruthPoints
from ..raster.classmap import ClassRaster
from ..raster.dataset import RasterFile
from .cells import Cells
from .examples import FOLDS, Examples

_FEWEST_CELLS = 50


def require_common_ground(teacher: RasterFile, student: RasterFile, progress: Progress) -> None:
    """Refuse rasters that cannot be laid over each other."""
    unplaced = [own.name for own in (teacher, student) if own.grid.crs is None]
    if len(unplaced) == 1:
        raise UserError(f"{unplaced[0]} has no CRS, but the other raster has one. Assign it one.")
    if unplaced:
        progress.warn("The rasters have no CRS, so radii, distances and areas are in pixels.")
    if not student.grid.window_of(teacher.grid).area:
        raise UserError(f"{teacher.name} and {student.name} do not overlap. Check their CRS.")


def teacher_examples(
    found: Examples, points: TruthPoints, image: str, progress: Progress
) -> Examples:
    """Return the points on the optical image, if each class has one for every fold."""
    if not found.size:
        raise UserError(
            f"No point of {points.name} lies on {image}. Check their CRS, or give SURVEY_CRS."
        )
    if off := len(points.ids) - found.size:
        progress.warn(
            f"{off:,} points lie off {image} or on its nodata, so the teacher lacks them."
        )
    if len(points.legend) < 2:
        raise UserError(
            f"{points.name} has a single class, {points.legend.names[0]}. It needs two."
        )
    if few := _scarce(found, points.legend, FOLDS):
        raise UserError(
            f"Too few points lie on {image} for {few}. A class needs {FOLDS}: add points, or "
            "merge it with another."
        )
    return found


def direct_examples(
    found: Examples, points: TruthPoints, legend: Legend, raster: str, progress: Progress
) -> Examples | None:
    """Return the points on the other sensor, unless they are too few for a model."""
    if off := len(points.ids) - found.size:
        progress.warn(
            f"{off:,} points lie off {raster} or on its nodata, and cannot score its maps."
        )
    if np.count_nonzero(np.bincount(found.ids) >= FOLDS) < 2:
        progress.warn(
            f"Under two classes have {FOLDS} points on {raster}, so there is no direct model."
        )
        return None
    if few := _scarce(found, legend.only(points.ids.tolist()), FOLDS):
        progress.warn(f"Few points lie on {raster} for {few}, which handicaps the direct model.")
    return found


def require_taught_classes(
    cells: Cells, teacher: ClassRaster, raster: str, progress: Progress
) -> Legend:
    """Return the classes that the student will learn."""
    if not cells.taught.size and not cells.near_points:
        raise UserError(f"{raster} has no data where the teacher has: they do not overlap.")
    if cells.taught.size < _FEWEST_CELLS:
        raise UserError(
            f"Only {cells.taught.size} cells of {raster} lie under the teacher's map, and "
            f"{cells.near_points:,} more within CLEARANCE_M of a point. It needs {_FEWEST_CELLS}."
        )
    legend = teacher.legend.only(np.unique(cells.taught.ids).tolist())
    if len(legend) < 2:
        raise UserError(
            f"The teacher maps only {legend.names[0]} on {raster}. It needs two classes."
        )
    if absent := [name for name in teacher.legend.names if name not in legend.names]:
        progress.warn(
            f"The teacher maps no {', '.join(absent)} on {raster}, so the student cannot."
        )
    progress.info(
        f"The student learns from {cells.taught.size:,} cells. "
        f"Another {cells.near_points:,} lie near a point, and are left out."
    )
    return legend


def _scarce(examples: Examples, legend: Legend, least: int) -> str:
    counts = np.bincount(examples.ids, minlength=legend.ids[-1] + 1)
    return ", ".join(f"{own.name} ({counts[own.id]})" for own in legend if counts[own.id] < least)
