"""Run a model that judges each pixel by its features."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...core.arrays import Array
from ..inference.model import ModelFile

# The distances of this many rows to a forest's examples stay in the processor's cache.
_ROWS_AT_ONCE = 8192


@dataclass
class PixelRuntime:
    """`judge` turns (n, features) values into (n, channels)."""

    description: str
    judge: Callable[[Array], Array]
    tile_px: int = 4096

    @classmethod
    def of_forest(cls, model: ModelFile) -> PixelRuntime:
        """Its last channel, after the classes, is over 1 where a pixel is unfamiliar."""
        return cls("a random forest on the CPU", lambda rows: np.hstack(model.graph([rows])))

    def __call__(self, pixels: Array) -> Array:
        valid = ~np.isnan(pixels).all(axis=0)
        rows = np.ascontiguousarray(pixels[:, valid].T)
        rows = rows if len(rows) else np.zeros((1, len(pixels)), np.float32)
        parts = np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE))
        judged = np.concatenate(list(map(self.judge, parts))).T
        found = np.zeros((len(judged), *valid.shape), np.float32)
        found[:, valid] = judged
        if valid.all():
            return found
        # A finer raster's last pixels are interpolated from cells beyond its data, too.
        weights = ndimage.uniform_filter(valid.astype(np.float32), 3).clip(min=0.1)
        return np.where(valid, found, ndimage.uniform_filter(found, (1, 3, 3)) / weights)
