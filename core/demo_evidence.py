"""More data on the simulated reef: polygons, points, quadrats, photos and a sonar's view."""

from pathlib import Path

import numpy as np
import shapely
from PIL import Image
from scipy import ndimage

from .arrays import Array
from .demo import LEGEND, PIXEL_M, SURVEYED_SHARE, DemoFiles
from .geo.grid import Grid
from .geo.shapes import placed
from .geo.vector import Features
from .geo.vector_writing import write_features
from .raster.classmap import ClassRaster
from .raster.dataset import open_dataset
from .raster.writing import measurement_writer
from .report.tables import write_csv
from .results.outlines import trace
from .results.runs import Runs

_SONAR_CELL_PX = 8
_QUADRAT_COUNT = 100
# By class: hard, rough ground echoes more.
_ECHO_DB = (np.nan, -30, -25, -12, -16, -20)
_PLOT_PX, _PLOTS_PER_CLASS, _POINTS_PER_CLASS = 90, 5, 40


def write_labels(site: DemoFiles, path: Path) -> None:
    """Outline the habitats in a few plots around each class."""
    grid, truth = _truth(site)
    is_plot = np.zeros(grid.shape, bool)
    for row, col in _western_places(truth, _PLOTS_PER_CLASS) - _PLOT_PX // 2:
        is_plot[max(row, 0) : row + _PLOT_PX, max(col, 0) : col + _PLOT_PX] = True
    runs = Runs.of(grid, truth * is_plot)
    polygons, patches = trace(runs, (runs.patch_ids > 0) & (runs.patch_areas > 200))
    _write(path, grid, polygons, runs.patch_ids[patches])


def write_points(site: DemoFiles, path: Path) -> None:
    """Note the class at some places."""
    grid, truth = _truth(site)
    rows, cols = _western_places(truth, _POINTS_PER_CLASS).T
    _write(path, grid, shapely.points(cols + 0.5, rows + 0.5), truth[rows, cols])


def write_quadrats(site: DemoFiles, path: Path) -> None:
    """Write the percent cover of random 1 m quadrats in the western part."""
    (grid, truth), radius = _truth(site), round(0.5 / PIXEL_M)
    west = truth[radius:-radius, radius : round(SURVEYED_SHARE * grid.width)]
    table = []
    for row, col in np.random.default_rng(0).choice(np.argwhere(west > 0), _QUADRAT_COUNT) + radius:
        ids = truth[row - radius : row + radius, col - radius : col + radius]
        cover = {c.name: round(100 * np.mean(ids[ids > 0] == c.id), 1) for c in LEGEND}
        x, y = grid.to_world(np.array([col, row]))
        table.append({"x": x, "y": y} | cover)
    write_csv(path, table)


def write_sonar(site: DemoFiles, path: Path) -> None:
    """Write speckled backscatter, in decibels."""
    grid, truth = _truth(site)
    echo = np.take(_ECHO_DB, truth[::_SONAR_CELL_PX, ::_SONAR_CELL_PX])
    echo += np.random.default_rng(0).normal(0, 2, echo.shape)
    cells = grid.coarsened(_SONAR_CELL_PX)
    with measurement_writer(path, cells, ["backscatter"]) as writer:
        writer.write(cells.whole, echo.astype(np.float32))


def cut_photos(site: DemoFiles, folder: Path, count: int = 16, side_px: int = 56) -> Path:
    """Fill a folder per class with the purest squares of the western half."""
    rng, truth = np.random.default_rng(0), _truth(site)[1]
    with open_dataset(site.ortho) as ortho:
        pixels = ortho.read([1, 2, 3])
    for habitat in LEGEND:
        purity = ndimage.uniform_filter((truth == habitat.id).astype(float), side_px)
        corners = rng.integers(0, np.array(truth.shape) // (1, 2) - side_px, (3000, 2))
        purest = np.argsort(-purity[tuple((corners + side_px // 2).T)].round(1), kind="stable")
        (folder / habitat.name).mkdir(parents=True)
        for number, (row, col) in enumerate(corners[purest[:count]]):
            photo = pixels[:, row : row + side_px, col : col + side_px].transpose(1, 2, 0)
            Image.fromarray(photo).save(folder / habitat.name / f"{habitat.name[:4]}_{number}.png")
    return folder


def _truth(site: DemoFiles) -> tuple[Grid, Array]:
    with ClassRaster(site.truth) as truth:
        return truth.grid, truth.read(truth.grid.whole)


def _western_places(truth: Array, count: int) -> Array:
    """Return (n, 2) rows and columns: as many in each class that occurs there."""
    rng, west = np.random.default_rng(0), truth[:, : round(SURVEYED_SHARE * truth.shape[1])]
    return np.concatenate(
        [rng.choice(np.argwhere(west == own), count) for own in np.unique(west[west > 0])]
    )


def _write(path: Path, grid: Grid, in_pixels: Array, ids: Array) -> None:
    fields = {"class_id": ids.astype(np.int32), "class_name": LEGEND.names_of(ids)}
    write_features(path, Features(path.stem, grid.crs, placed(in_pixels, grid), fields))
