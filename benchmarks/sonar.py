"""A simulated second sensor for a survey case: one speckled band, coarser, in another CRS.

It is made from the imagery alone, as a mix of brightness, greenness and fine texture. The scene
is stretched so that one of its cells is 1 m, as in the paper.
"""

from pathlib import Path

import numpy as np
import rasterio
import shapely
from affine import Affine

from habitrace.core.geo import crs
from habitrace.core.geo.vector import Features
from habitrace.core.geo.vector_writing import write_features

POINTS = 242
_OPTICAL_CRS, _SONAR_CRS = "EPSG:32740", "EPSG:32640"  # The same zone, from another origin.
_WEST, _NORTH = 318_000, 7_665_000
_OPTICAL_SHARE, _LOOKS = 0.6, 16


def write_case(
    case: Path, folder: Path, factor: int, seed: int, cell_m: float = 1
) -> dict[str, Path]:
    """Write the sensor, the western part's imagery and points, and the eastern part's truth."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, fine = (
        np.random.default_rng(seed),
        Affine(cell_m / factor, 0, _WEST, 0, -cell_m / factor, _NORTH),
    )
    pixels, truth, test = (_read(case / f"{name}.tif") for name in ("ortho", "truth", "truth_test"))
    west = round(_OPTICAL_SHARE * pixels.shape[-1])
    corner = crs.transform(_OPTICAL_CRS, _SONAR_CRS, np.array([_WEST, _NORTH], float))
    coarse = Affine(cell_m, 0, corner[0], 0, -cell_m, corner[1])
    _write(folder / "truth_test.tif", test, _OPTICAL_CRS, fine)
    return {
        "TEACHER_RASTER": _write(folder / "drone.tif", pixels[..., :west], _OPTICAL_CRS, fine),
        "STUDENT_RASTER": _write(
            folder / "sonar.tif", _backscatter(pixels, factor, rng), _SONAR_CRS, coarse
        ),
        "POINTS": _write_points(folder / "points.gpkg", truth[0, :, :west], fine, rng),
    }


def _backscatter(pixels: np.ndarray, factor: int, rng: np.random.Generator) -> np.ndarray:
    rows, cols = (side // factor for side in pixels.shape[1:])
    cells = pixels[:, : rows * factor, : cols * factor].reshape(3, rows, factor, cols, factor) / 255
    red, green, blue = cells.mean(axis=(2, 4))
    roughness = cells.mean(axis=0).std(axis=(1, 3))
    decibels = -35 + 14 * (red + green + blue) / 3 + 30 * (red - green) + 40 * roughness
    decibels += 10 * np.log10(rng.gamma(_LOOKS, 1 / _LOOKS, decibels.shape))
    return np.where(red + green + blue > 0.01, decibels, np.nan).astype(np.float32)[None]


def _write_points(path: Path, truth: np.ndarray, grid: Affine, rng: np.random.Generator) -> Path:
    """Place about as many points in each class, as the paper does."""
    labelled = np.flatnonzero(truth)
    chances = 1 / np.bincount(truth.ravel())[truth.flat[labelled]]
    drawn = rng.choice(labelled, POINTS, replace=False, p=chances / chances.sum())
    rows, cols = np.divmod(drawn, truth.shape[1])
    points = shapely.points(*(grid @ (cols + 0.5, rows + 0.5)))
    path.unlink(missing_ok=True)
    write_features(
        path, Features("", _OPTICAL_CRS, points, {"class": truth.flat[drawn].astype(int)})
    )
    return path


def _read(path: Path) -> np.ndarray:
    with rasterio.open(path) as raster:
        return raster.read()


def _write(path: Path, values: np.ndarray, system: str, transform: Affine) -> Path:
    count, height, width = values.shape
    nodata = np.nan if values.dtype.kind == "f" else None
    profile = {
        "count": count,
        "height": height,
        "width": width,
        "dtype": values.dtype,
        "tiled": True,
    }
    with rasterio.open(
        path, "w", crs=system, transform=transform, nodata=nodata, **profile
    ) as raster:
        raster.write(values)
    return path
