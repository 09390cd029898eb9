"""Bands from other rasters, such as near infrared or a surface model, on an orthomosaic's grid."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT
from rasterio.warp import reproject

from ...errors import UserError
from ..arrays import Array
from ..geo.grid import Grid
from .band_matching import normalise_name
from .imagery import Imagery

# Where the middle 98% of the training values land, around the median's 0.5.
_SPREAD_SHARE = 0.5
_MIDDLE = 0.5
_PERCENTILES = (1, 50, 99)
EXTRA_PREFIX = "extra "
# As a share of the spread: the most by which the ends of a range can move unequally in a shift.
_SHIFT_TOLERANCE = 0.1


class ExtraBands:
    """A raster of any grid and unit, centred on a median and divided by a spread.

    Both are its own, until `apply_scaling` sets those of the training imagery.
    """

    spreads: list[float]
    percentiles: list[list[float]]

    def __init__(self, raster: Imagery) -> None:
        self.raster = raster
        self._measure()

    @property
    def band_names(self) -> list[str]:
        """The names of the bands that `on` gives."""
        return [EXTRA_PREFIX + name for name in self.raster.band_names]

    @property
    def identity(self) -> str:
        """Text that changes with anything that `on` gives."""
        return f"{self.raster.identity} {self._medians.tolist()} {self.spreads}"

    def select_bands(self, names: Sequence[str]) -> None:
        """Order the bands as `names`, which `band_names` gave in training."""
        previous = self.raster.bands
        self.raster.select_bands([name.removeprefix(EXTRA_PREFIX) for name in names])
        if self.raster.bands != previous:
            self._measure()

    def apply_scaling(self, spreads: list[float], percentiles: list[list[float]] | None) -> None:
        """Scale by the training raster's `spreads` and (bands, 3) `percentiles`.

        A band keeps its own median if its whole range has shifted, as with another height datum.
        """
        self.spreads = spreads
        if percentiles is None:
            return
        trained_low, trained_median, trained_high = np.array(percentiles).T
        low, median, high = self._own_percentiles
        low_shift, high_shift = (low - trained_low) / spreads, (high - trained_high) / spreads
        is_shifted = (abs(low_shift - high_shift) < _SHIFT_TOLERANCE) & (
            np.minimum(abs(low_shift), abs(high_shift)) > _SHIFT_TOLERANCE
        )
        # `on` would clip nearly all of such a band.
        is_outside = abs(median - trained_median) > 2 * np.array(spreads)
        self._medians = np.where(is_shifted | is_outside, median, trained_median)
        self.percentiles = percentiles

    def on(self, grid: Grid) -> Array:
        """Return (bands, rows, cols) values in 0..1. Where there are none, it is the median."""
        scaled = (self.raw(grid).T - self._medians) / self.spreads * _SPREAD_SHARE + _MIDDLE
        return np.nan_to_num(scaled.T, nan=_MIDDLE).clip(0, 1).astype(np.float32)

    def _measure(self) -> None:
        if not (sample := self.raster.sample()):
            raise UserError(f"{self.raster.name} has almost no pixels with data.")
        self._own_percentiles = np.percentile(np.hstack(sample), _PERCENTILES, axis=1)
        low, self._medians, high = self._own_percentiles
        self.percentiles = self._own_percentiles.T.tolist()
        self.spreads = np.where(high > low, high - low, 1).tolist()

    def raw(self, grid: Grid) -> Array:
        """Return the values in their own unit, with NaN where there are none."""
        raster = self.raster
        if raster.has_false_alpha:  # A WarpedVRT would always apply that band as a mask.
            return reproject(
                rasterio.band(raster.dataset, raster.bands),
                np.full((len(raster.bands), *grid.shape), np.nan, np.float32),
                dst_crs=grid.crs,
                dst_transform=grid.transform,
                dst_nodata=np.nan,
                resampling=Resampling.bilinear,
            )[0]
        target = {
            "crs": grid.crs,
            "transform": grid.transform,
            "dtype": "float32",
            "nodata": np.nan,
        }
        source: dict[str, Any] = {
            "src_crs": raster.grid.crs,
            "src_transform": raster.grid.transform,
        }
        if raster.has_nodata_marker:
            source["src_nodata"] = raster.collar
        size = {"width": grid.width, "height": grid.height}
        with WarpedVRT(
            self.raster.dataset, resampling=Resampling.bilinear, **source, **target, **size
        ) as warped:
            return warped.read(self.raster.bands)


def order_extra_bands(extras: list[ExtraBands], names: Sequence[str]) -> None:
    """Sort `extras` in place, and the bands of each, as the training imagery's extra `names`."""

    def get_keys(band_names: Sequence[str]) -> list[str]:
        return [normalise_name(name.removeprefix(EXTRA_PREFIX)) for name in band_names]

    keys = get_keys(names)
    own_keys = [key for extra in extras for key in get_keys(extra.band_names)]
    if len(own_keys) != len(keys):
        return
    if set(own_keys) == set(keys) and len(set(keys)) == len(keys):
        extras.sort(key=lambda extra: keys.index(get_keys(extra.band_names)[0]))
    remaining = iter(names)
    for extra in extras:
        extra.select_bands(list(islice(remaining, len(extra.band_names))))


def add_extra_bands(
    images: Sequence[Imagery],
    sources: Sequence[str],
    files: ExitStack,
    parameter: str = "EXTRA_BANDS",
) -> None:
    """Give each image the bands of the rasters that cover most of it. `files` closes them."""
    for source in sources:
        raster = files.enter_context(Imagery(source))
        if unplaced := [own.name for own in (raster, *images) if own.grid.crs is None]:
            raise UserError(
                f"With {parameter} every raster needs a CRS, but {unplaced[0]} has none."
            )
        covered = [i for i in images if 2 * i.grid.window_of(raster.grid).area > i.grid.whole.area]
        if not covered:
            names = ", ".join(image.name for image in images)
            raise UserError(f"{raster.name} in {parameter} covers under half of {names}.")
        for image in covered:
            image.extras.append(ExtraBands(raster))
