"""The resolution and the radii at which each sensor is looked at."""

import math
from collections.abc import Sequence

from ..geo.grid import Grid
from .fitting import Method
from .stack import FeatureStack

_WIDEST_RADIUS_PX = 256
# The teacher works at this many of its pixels to each of the student's, along a side.
_TEACHER_DETAIL = 2
# The teacher's radii, and those that a fine student adds below the user's.
_TEACHER_RADII_PX, _NEAR_RADII_PX = (1.5, 4, 10, 24), (2, 5, 10)


def set_up_student(
    stack: FeatureStack, radii_m: Sequence[float], chosen_m: float | None, method: Method
) -> Grid:
    """Choose the other sensor's features, and return the grid that they are worked out on."""
    finest_m = radii_m[-1] / _WIDEST_RADIUS_PX
    grid = stack.grid.at_resolution(chosen_m or max(resolution_m(stack.grid) or 0, finest_m))
    near = [] if method.is_papers else _in_metres(_NEAR_RADII_PX, grid)
    stack.radii_m = [*(own for own in near if own < radii_m[0] / 1.5), *radii_m]
    stack.mixes_colours = stack.has_colours and not method.is_papers
    stack.texture(grid)  # Radii that are too wide are refused now.
    return grid


def set_up_teacher(stack: FeatureStack, students: Grid, method: Method) -> Grid:
    """Do the same for the optical image, given the student's grid."""
    if method.is_papers:
        return stack.grid
    finest_m = (resolution_m(students) or 0) / _TEACHER_DETAIL
    grid = stack.grid.at_resolution(max(resolution_m(stack.grid) or 0, finest_m))
    stack.radii_m, stack.mixes_colours = _in_metres(_TEACHER_RADII_PX, grid), stack.has_colours
    return grid


def resolution_m(grid: Grid) -> float | None:
    """Return the side of a square that is as large as a pixel, or None with no CRS."""
    return math.sqrt(grid.pixel_area_m2()) if grid.crs else None


def _in_metres(radii_px: Sequence[float], grid: Grid) -> list[float]:
    return [float(f"{radius * (resolution_m(grid) or 1):.3g}") for radius in radii_px]
