"""What a forest knows of a pixel: its value, and the texture around it."""

import math
import re
from collections.abc import Sequence

import numpy as np

from ...errors import UserError
from ..arrays import Array
from ..geo.grid import Grid
from ..raster.discs import combined_over, disc, reach_px, sums_over

MAX_REACH_PX, MAX_RADII = 1024, 12
_NARROW_PX = 64
_LOCAL = ("value", "gradient", "roughness")
_STATISTICS = ("mean", "variance", "minimum", "maximum")


def listed_radii(text: str) -> list[float]:
    """Read a user's list. Beside semicolons, a comma is a decimal mark."""
    parts = re.split(r"[\s,;m]+", text.replace(",", ".") if ";" in text else text)
    try:
        radii = sorted({float(part) for part in parts if part})
    except ValueError:
        radii = []
    if not 0 < len(radii) <= MAX_RADII or not all(0 < radius < math.inf for radius in radii):
        raise UserError(
            f"RADII_M must list up to {MAX_RADII} lengths over 0, such as 2, 5, 10, not '{text}'."
        )
    return radii


def feature_names(bands: Sequence[str], radii_m: Sequence[float]) -> list[str]:
    """Name the features of some bands. With no radii, there are only the values."""
    own = [*_LOCAL, *(f"{name}_{radius:g}m" for radius in radii_m for name in _STATISTICS)]
    own = own if radii_m else own[:1]
    return [f"{band}_{name}" if len(bands) > 1 else name for band in bands for name in own]


class Texture:
    """Works out the features of a band on one grid. Nodata is NaN, and plays no part."""

    def __init__(self, grid: Grid, radii_m: Sequence[float]) -> None:
        if (reach := reach_px(grid, max(radii_m, default=0))) > MAX_REACH_PX:
            raise UserError(
                f"A radius of {max(radii_m):g} m is {reach:,} pixels here, and the limit is "
                f"{MAX_REACH_PX:,}. Give smaller RADII_M, or use coarser pixels."
            )
        self.margin_px = max(reach, 1)
        self._discs = [disc(grid, radius) for radius in radii_m]
        self._per_metre = np.linalg.inv(grid.central_metres()).T.astype(np.float32)

    def fill(self, features: Array, band: Array) -> None:
        """Fill (features, rows, cols) from a band that has `margin_px` more on each side."""
        margin, known = self.margin_px, ~np.isnan(band)
        features[0] = band[margin:-margin, margin:-margin]
        is_blank = np.isnan(features[0])
        if self._discs and not is_blank.all():
            near = band[
                margin - 1 : len(band) - margin + 1, margin - 1 : band.shape[1] - margin + 1
            ]
            slopes = np.stack([_slope(near), _slope(near.T).T])
            features[1] = np.hypot(*np.einsum("ij,jrc->irc", self._per_metre, slopes))
            signed = np.where(known, [band, -band], np.float32(-np.inf))
            masks = [np.ones((3, 3), bool), *self._discs]
            adjoining, *extremes = combined_over(signed, masks, margin, np.maximum)
            features[2] = adjoining.sum(axis=0)
            # Around their mean, the squares keep their precision.
            middle = band[known].mean(dtype=float)
            centred = np.where(known, band - middle, 0)
            for own, (count,), (total, squares), (high, negated_low) in zip(
                features[len(_LOCAL) :].reshape(-1, len(_STATISTICS), *is_blank.shape),
                # Counts are rounded, so single precision serves wherever they are small.
                sums_over(
                    known[None].astype("f4" if margin <= _NARROW_PX else "f8"), self._discs, margin
                ),
                sums_over(np.stack([centred, centred**2]), self._discs, margin),
                extremes,
                strict=True,
            ):
                count = np.maximum(np.rint(count), 1)
                total /= count
                own[0], own[1] = total + middle, squares / count - total * total
                own[2], own[3] = -negated_low, high
                # Rounding must not take these out of range, nor make flat ground vary.
                np.clip(own[0], own[2], high, out=own[0])
                own[1][(own[1] < 0) | (own[2] >= high)] = 0
        features[:, is_blank] = np.nan


def _slope(values: Array) -> Array:
    """Return Horn's rise per column, from those of its six steps that have data at both ends."""
    steps = np.diff(values)
    parts = np.stack([np.nan_to_num(steps), ~np.isnan(steps)])
    parts = parts[..., 1:] + parts[..., :-1]
    rise, weight = parts[:, :-2] + 2 * parts[:, 1:-1] + parts[:, 2:]
    return rise / np.maximum(weight, 1)
