"""Reading rasters that have a band of scores for each class."""

from pathlib import Path

import numpy as np

from ...errors import UserError
from ..arrays import Array
from ..classes import Legend
from ..geo.grid import Window
from .classmap import CLASSES_TAG
from .dataset import RasterFile, rasterio_window


class ScoreRaster(RasterFile):
    """Scores from 0 to 1, such as `interpolate` writes."""

    def __init__(self, source: str | Path) -> None:
        super().__init__(source)
        tags, names = self.dataset.tags(), self.dataset.descriptions
        if CLASSES_TAG in tags:
            self.legend = Legend.from_json(tags[CLASSES_TAG])
        else:
            self.legend = Legend.of(dict(enumerate(filter(None, names), 1)))
        if len(self.legend) != self.dataset.count or self.grid.crs is None:
            raise UserError(
                f"{self.name} needs a CRS and a named band for each class, as interpolate gives."
            )

    def read(self, window: Window) -> dict[str, Array]:
        """Return each class's scores by name, with NaN where there are none."""
        bands = self.dataset.read(window=rasterio_window(window), masked=True, out_dtype="float32")
        bands = bands.filled(np.nan)
        if ((bands < -0.001) | (bands > 1.001)).any():
            raise UserError(f"{self.name} has values outside 0 to 1, so they are not scores.")
        return dict(zip(self.legend.names, bands, strict=True))

    def cells(self, stride: int) -> tuple[Array, dict[str, Array]]:
        """Return the positions and scores of the filled cells, taking every `stride`th each way."""
        positions, scores = [], []
        for window in self.grid.whole.tiles(256 * stride):
            bands = np.stack(list(self.read(window).values()))[:, ::stride, ::stride]
            rows, cols = np.nonzero(~np.isnan(bands).all(axis=0))
            positions.append(np.column_stack([cols, rows]) * stride + window[:2])
            scores.append(bands[:, rows, cols])
        return np.concatenate(positions), dict(
            zip(self.legend.names, np.hstack(scores), strict=True)
        )
