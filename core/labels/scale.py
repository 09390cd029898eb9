"""The ground resolution and crop size at which to train."""

import math
from collections.abc import Sequence

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..geo.grid import Grid
from .from_survey import median_diagonal
from .sites import Site

USUAL_CROP_PX = 256
_LARGEST_CROP_PX = 384
# A crop must hold whole footprints for their scores to teach anything.
_FOOTPRINTS_PER_CROP = 2.5


def choose_resolution_m(
    sites: Sequence[Site], chosen_m: float | None, progress: Progress
) -> float | None:
    """Return the model's pixel size, or None where imagery has no CRS."""
    sizes = [site.imagery.grid.pixel_size_m() for site in sites]
    known = [math.sqrt(size[0] * size[1]) for size in sizes if size]
    if len(known) < len(sizes):
        if chosen_m:
            raise UserError("RESOLUTION_M needs imagery with a CRS.")
        progress.warn("The imagery has no CRS, so the model works in pixels, not metres.")
        return None
    if chosen_m:
        return chosen_m
    native_m = max(known)
    footprint_px = _footprint_px(
        sites, [site.imagery.grid.at_resolution(native_m) for site in sites]
    )
    excess = footprint_px * _FOOTPRINTS_PER_CROP / _LARGEST_CROP_PX
    if excess <= 1:
        return native_m
    progress.info(
        f"Footprints span {footprint_px:.0f} pixels, so the model works at "
        f"{100 * native_m * excess:.3g} cm. RESOLUTION_M overrides this."
    )
    return native_m * excess


def choose_crop_px(sites: Sequence[Site], grids: Sequence[Grid], multiple: int) -> int:
    """Return the side of a training crop on these grids."""
    needed = min(_footprint_px(sites, grids) * _FOOTPRINTS_PER_CROP, 3 * _LARGEST_CROP_PX)
    return max(USUAL_CROP_PX, round(needed / multiple) * multiple)


def _footprint_px(sites: Sequence[Site], grids: Sequence[Grid]) -> float:
    corners = [
        grid.to_pixels(site.evidence.areas.corners, grid.crs)
        for site, grid in zip(sites, grids, strict=True)
        if site.evidence.areas is not None
    ]
    return median_diagonal(np.concatenate(corners)) if corners else 0.0
