"""The two random-forest baselines: on pixel values, and on a bank of multiscale filters."""

from pathlib import Path

import numpy as np
import rasterio
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier

_SIGMAS_PX = (1, 3.5, 10)
_TREE_COUNT = 100


class ForestBaselines:
    """Holds both sets of features of one raster."""

    def __init__(self, ortho: Path) -> None:
        with rasterio.open(ortho) as dataset:
            bands, self._transform = dataset.read().astype(np.float32), dataset.transform
        filters = [plane for band in bands for s in _SIGMAS_PX for plane in _apply_filters(band, s)]
        self.features = {"pixels": bands, "filters": np.stack([*bands, *filters])}

    def locate(self, coordinates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows and columns of (n, 2) coordinates."""
        cols, rows = ~self._transform @ tuple(coordinates.T)
        return rows.astype(int), cols.astype(int)

    def predict(
        self, kind: str, coordinates: np.ndarray, labels: np.ndarray, pixels: tuple, seed: int
    ) -> np.ndarray:
        """Fit a forest at `coordinates`, and return its labels at (rows, columns) `pixels`."""
        features = self.features[kind]
        forest = RandomForestClassifier(_TREE_COUNT, random_state=seed, n_jobs=-1)
        forest.fit(features[:, *self.locate(coordinates)].T, labels)
        return forest.predict(features[:, *pixels].T)


def _apply_filters(band: np.ndarray, sigma: float) -> list[np.ndarray]:
    """Return the Gaussian, its gradient and Hessian eigenvalues, and the local deviation."""
    smooth = ndimage.gaussian_filter(band, sigma)
    d_row, d_col = np.gradient(smooth)
    (d_row_row, d_row_col), d_col_col = np.gradient(d_row), np.gradient(d_col, axis=1)
    trace, spread = d_row_row + d_col_col, np.hypot(d_row_row - d_col_col, 2 * d_row_col)
    variance = ndimage.gaussian_filter(band**2, sigma) - smooth**2
    return [
        smooth,
        np.hypot(d_row, d_col),
        trace + spread,
        trace - spread,
        np.sqrt(variance.clip(0)),
    ]
