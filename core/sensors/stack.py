"""A raster of measurements in any unit, read as a stack of features."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..geo.grid import Grid, Window
from ..raster.band_matching import RGB
from ..raster.imagery import Imagery, Picture
from .features import Texture, feature_names

_DEPTH = re.compile("depth|bathy|elevation|profondeur", re.IGNORECASE)
_TILE_SIDES_PX = (256, 512, 1024)
# A tree splits on one feature at a time, so it can hardly find a hue in red, green and blue.
_OPPONENTS = {"brightness": (1, 1, 1), "red-green": (1, -1, 0), "yellow-blue": (1, 1, -2)}


class FeatureStack(Imagery):
    """Its pictures hold features, with NaN for nodata, in place of colours."""

    def __init__(self, source: str | Path, bands: str | None = None) -> None:
        super().__init__(source, bands)
        self.has_colours = tuple(self._labels[band].name for band in self.bands[:3]) == RGB
        self.radii_m: Sequence[float] = ()
        self.mixes_colours = False
        self._textures: dict[tuple[Grid, tuple[float, ...]], Texture] = {}
        if not (self.has_colours or self.has_nodata_marker):
            self.collar = None  # A flat 0 may well be a measurement.

    def leave_out_depth(self) -> list[str]:
        """Drop the bands that are named as depths, if there are others. Return their names."""
        depths = [name for name in map(self._get_band_name, self.bands) if _DEPTH.search(name)]
        if len(depths) == len(self.bands):
            return []
        self.bands = [band for band in self.bands if self._get_band_name(band) not in depths]
        return depths

    @property
    def feature_names(self) -> list[str]:
        """The names of the planes that `read` gives."""
        mixed = list(_OPPONENTS) if self.mixes_colours else []
        return feature_names(mixed + self.band_names[len(mixed) :], self.radii_m)

    @property
    def recipe(self) -> dict[str, Any]:
        """What a model must store to have its features made again."""
        made = {"radii_m": list(self.radii_m), "mixes_colours": self.mixes_colours}
        return made | {"names": self.feature_names}

    def follow(self, recipe: dict[str, Any]) -> None:
        """Give the features that a model was trained on."""
        self.radii_m, self.mixes_colours = recipe["radii_m"], recipe["mixes_colours"]

    @property
    def bytes_per_px(self) -> int:
        """The memory that one pixel of a picture takes."""
        return 4 * len(self.feature_names)

    def texture(self, grid: Grid) -> Texture:
        """Return what works out the features on a grid."""
        key = grid, tuple(self.radii_m)
        if key not in self._textures:
            self._textures[key] = Texture(*key)
        return self._textures[key]

    def tiles(self, grid: Grid) -> list[Window]:
        """Split a grid into tiles that are large beside the margin that each needs."""
        margin_px = self.texture(grid).margin_px
        return grid.whole.tiles(
            next((n for n in _TILE_SIDES_PX if n >= 4 * margin_px), _TILE_SIDES_PX[-1])
        )

    def read(self, grid: Grid, window: Window) -> Picture:
        """Return the features in a window of `grid`, which covers the raster's own ground."""
        return self.features_of(grid, self.values(grid, window))

    def values(self, grid: Grid, window: Window) -> Array:
        """Read the (bands, rows, cols) values that a window's features depend on."""
        wider = window.grown(self.texture(grid).margin_px)
        values = np.full((len(self.band_names), wider.height, wider.width), np.nan, np.float32)
        if (inside := wider.clipped(grid.whole)).area:
            raw, valid = self._read_raw(grid, inside)
            known = valid & ((self.has_colours or len(raw) == 1) | (raw != self.dataset.nodata))
            others = [np.where(valid, own.raw(grid.part(inside)), np.nan) for own in self.extras]
            values[:, *inside.within(wider).slices] = np.concatenate(
                [np.where(known, raw, np.float32(np.nan)), *others]
            )
        if self.mixes_colours:
            values[:3] = np.tensordot(np.array(list(_OPPONENTS.values()), "f4"), values[:3], 1)
        return values

    def features_of(self, grid: Grid, values: Array) -> Picture:
        """Work out the features of what `values` read. Any thread may call it."""
        texture = self.texture(grid)
        shape = [side - 2 * texture.margin_px for side in values.shape[1:]]
        features = np.empty((len(self.feature_names), *shape), np.float32)
        by_band = features.reshape(len(values), -1, *shape)
        for own, band in zip(by_band, values, strict=True):
            texture.fill(own, band)
        return Picture(features, ~np.asarray(np.isnan(by_band[:, 0]).all(axis=0)))

    def _get_band_name(self, band: int) -> str:
        if self.has_colours:
            return super()._get_band_name(band)
        return self.dataset.descriptions[band - 1] or f"band{band}"
