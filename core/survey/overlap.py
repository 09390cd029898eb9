"""Whether a survey lies on the imagery, and if not, why."""

from collections.abc import Sequence

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..geo import crs as crs_tools
from ..geo.crs import ELLIPSOID, WGS84
from ..geo.grid import Grid
from ..raster.dataset import RasterFile
from .frames import Survey


def inside(lonlat: Array, grid: Grid, margin_px: float = 0) -> Array:
    """Tell which (n, 2) positions fall on a grid."""
    pixels = grid.to_pixels(lonlat, WGS84)
    limits = np.array([grid.width, grid.height]) + margin_px
    return np.asarray(((pixels >= -margin_px) & (pixels < limits)).all(axis=1))


def require_overlap(
    surveys: Sequence[Survey], images: Sequence[RasterFile], progress: Progress
) -> None:
    """Refuse surveys of which no frame falls on the imagery, and say why."""
    for image in images:
        if image.grid.crs is None:
            raise UserError(f"{image.name} has no CRS, so a survey cannot be placed on it.")
    grids, names = [image.grid for image in images], ", ".join(image.name for image in images)
    astray = [s for s in surveys if not any(inside(s.lonlat, grid).any() for grid in grids)]
    problems = [_explain_no_overlap(survey, names, grids) for survey in astray]
    if astray and len(astray) == len(surveys):
        raise UserError(problems[0])
    for problem in problems:
        progress.warn(problem)


def _explain_no_overlap(survey: Survey, image_name: str, grids: Sequence[Grid]) -> str:
    lonlat = survey.lonlat[survey.located]
    problem = f"{survey.name} does not overlap {image_name}"
    stored = crs_tools.transform(WGS84, survey.table.crs, lonlat)
    swapped = crs_tools.transform(survey.table.crs, WGS84, stored[:, ::-1])
    if any(inside(swapped, grid).any() for grid in grids):
        return (
            f"{problem}: its latitude and longitude are swapped. "
            "Exchange the columns' names, or set X_FIELD and Y_FIELD."
        )
    centre = np.median(lonlat, axis=0)
    middles = [
        crs_tools.transform(g.crs, WGS84, g.to_world(np.array([g.width, g.height]) / 2))
        for g in grids
    ]
    distance_m = min(ELLIPSOID.inv(*centre, *middle)[2] for middle in middles)
    return (
        f"{problem}: it lies around latitude {centre[1]:.5f}, longitude {centre[0]:.5f}, "
        f"{distance_m / 1000:,.2f} km away. Check that both are of one site, and their CRS."
    )
