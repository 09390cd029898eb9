"""`rasterfeatures` beside scipy.ndimage with the same discs, on real backscatter, mirrored."""

import time
from collections.abc import Iterator

import numpy as np
import rasterio
from affine import Affine
from harness import Bench, Result, qgis_process
from scipy import ndimage

SIDE_PX, RADII_PX = 3000, (2, 5, 10, 20)
_TIMED_ROWS = 300


def run(bench: Bench) -> Iterator[Result]:
    """SciPy's time is scaled up from a strip, and leaves out reading and writing."""
    with rasterio.open(bench.data / "multibeam" / "bb2016.tif") as raster:
        values = raster.read(1)
    values = np.pad(values, [(0, SIDE_PX - side) for side in values.shape], "symmetric")
    source, output = bench.work / "backscatter.tif", bench.work / "features.tif"
    profile = {
        "crs": "EPSG:32620",
        "transform": Affine(1, 0, 500_000, 0, -1, 5e6),
        "nodata": np.nan,
    }
    with rasterio.open(
        source, "w", "GTiff", SIDE_PX, SIDE_PX, 1, dtype="float32", **profile
    ) as raster:
        raster.write(values, 1)
    ours = qgis_process("rasterfeatures", INPUT=source, OUTPUT=output)

    start, strip = time.perf_counter(), values[:_TIMED_ROWS]
    expected = np.concatenate([_statistics(strip, radius) for radius in RADII_PX])
    peer_s = (time.perf_counter() - start) * SIDE_PX / _TIMED_ROWS
    rows = _TIMED_ROWS - max(RADII_PX)
    with rasterio.open(output) as raster:
        found = raster.read(window=((0, rows), (0, SIDE_PX)))[3:]
    gap = np.abs(found - expected[:, :rows])[:, ~np.isnan(strip[:rows])].max()
    yield Result("rasterfeatures, 9 Mpx: seconds", ours.seconds)
    yield Result("rasterfeatures: peak GiB", ours.peak_gib)
    yield Result("rasterfeatures: times scipy.ndimage", peer_s / ours.seconds, at_least=10)
    yield Result("Largest difference from it", gap, at_most=1e-4)


def _statistics(values: np.ndarray, radius: int) -> list[np.ndarray]:
    disc = np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1]) <= radius
    filled = np.nan_to_num(values).astype(float)
    count, total, squares = (
        ndimage.correlate(plane, disc, mode="constant")
        for plane in (1.0 - np.isnan(values), filled, filled**2)
    )
    mean = total / count.clip(min=1)
    extremes = (
        reduce(np.nan_to_num(values, nan=blank), footprint=disc, mode="constant", cval=blank)
        for reduce, blank in ((ndimage.minimum_filter, np.inf), (ndimage.maximum_filter, -np.inf))
    )
    return [mean, squares / count.clip(min=1) - mean**2, *extremes]
