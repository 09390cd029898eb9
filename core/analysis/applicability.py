"""The area of applicability, after Meyer and Pebesma (2021), from band values and texture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

from ...progress import Progress
from ..arrays import Array
from ..classes import HabitatClass, Legend
from ..datasets.samples import CELL_PX, COARSE_PIXEL_M, Samples
from ..geo.grid import Grid, Window, sample_nearest
from ..geo.points import values_at
from ..raster.classmap import ClassRaster
from ..raster.imagery import Imagery, as_unit
from ..raster.writing import class_writer

LEGEND = Legend(
    (
        HabitatClass(1, "Like the training samples", "#e4e7e8"),
        HabitatClass(2, "Unlike any training sample", "#d7191c"),
    )
)
_MAX_CELL_COUNT = 16_000_000
_MAX_REFERENCE_COUNT = 512
_TILE_CELLS, _MAX_TILE_PX = 256, 2048
_TEXTURE_FLOOR = 0.01
_MIN_THRESHOLD = 0.5


@dataclass(frozen=True)
class Applicability:
    """A cell is applicable if its descriptor times `scales` lies within 1 of a reference."""

    cell_size_m: float
    scales: Array
    references: Array

    def write(
        self, path: Path, imagery: Imagery, classes: ClassRaster, progress: Progress
    ) -> Array:
        """Write the raster where `classes` has a class, and return the m² outside by class id."""
        grid, cells = imagery.grid, _get_cell_grid(imagery.grid, self.cell_size_m)
        pixel_counts = np.zeros(256)
        tile_px = min(_MAX_TILE_PX, _TILE_CELLS * math.ceil(grid.width / cells.width))

        def classify(window: Window) -> Array:
            descriptors = _describe(imagery, cells, window) * self.scales[:, None, None]
            flat = descriptors.reshape(len(descriptors), -1).T
            distances = _compute_distances(flat, self.references).min(axis=1)
            return 1 + (distances > 1).reshape(descriptors.shape[1:]).view(np.uint8)

        with class_writer(path, grid, LEGEND) as writer:
            for tile in progress.track(grid.whole.tiles(tile_px)):
                if (ids := classes.read(tile)).any():
                    codes = sample_nearest(classify, cells, grid.part(tile)) * (ids > 0)
                    writer.write(tile, codes)
                    pixel_counts += np.bincount(ids[codes == 2], minlength=len(pixel_counts))
        return pixel_counts * grid.pixel_area_m2()


def fit_applicability(images: Sequence[Imagery], samples: Samples, seed: int) -> Applicability:
    """Take the threshold from the distances between samples of different stations."""
    pixel_m = max(math.sqrt(image.grid.pixel_area_m2()) for image in images)
    is_coarse = pixel_m >= COARSE_PIXEL_M and images[0].grid.crs is not None
    area_m2 = max(image.grid.whole.area * image.grid.pixel_area_m2() for image in images)
    cell_size_m = max(pixel_m * (1 if is_coarse else CELL_PX), math.sqrt(area_m2 / _MAX_CELL_COUNT))
    samples = samples.thin(_MAX_REFERENCE_COUNT, np.random.default_rng(seed))
    support_size = _MAX_REFERENCE_COUNT // len(samples) if samples.offsets.any() else 1
    descriptors, groups = [], []
    for index, image in enumerate(images):
        part = samples.take(samples.scene_indices == index)
        cells = _get_cell_grid(image.grid, cell_size_m)
        pixels = (part.centres[:, None] + part.offsets[:, :support_size]).reshape(-1, 2)
        pixels = pixels * cells.whole[2:] / image.grid.whole[2:]
        blank = [math.nan] * 2 * len(image.band_names)
        descriptors.append(values_at(partial(_describe, image, cells), cells, pixels, blank))
        groups.append(part.groups.repeat(part.offsets[:, :support_size].shape[1]))
    references, group_indices = np.vstack(descriptors), np.concatenate(groups)
    is_known = np.isfinite(references).all(axis=1)
    references, group_indices = references[is_known].astype(np.float32), group_indices[is_known]
    scales = 1 / (references.std(axis=0) + np.float32(_TEXTURE_FLOOR))
    distances = _compute_distances(references * scales, references * scales)
    distances[group_indices[:, None] == group_indices] = distances.max()
    lower, upper = np.quantile(np.sqrt(distances.min(axis=1).clip(min=0)), [0.25, 0.75])
    # Tukey's outer fence. The inner one marks a twentieth of well-sampled ground.
    scales /= max(upper + 3 * (upper - lower), _MIN_THRESHOLD)
    return Applicability(cell_size_m, scales, references * scales)


def _get_cell_grid(grid: Grid, cell_size_m: float) -> Grid:
    factor = max(cell_size_m / math.sqrt(grid.pixel_area_m2()), 1)
    return grid.resized(max(round(grid.width / factor), 1), max(round(grid.height / factor), 1))


def _describe(imagery: Imagery, cells: Grid, window: Window) -> Array:
    """Return (2 * bands, rows, cols): each band's local mean, and its log local deviation."""
    margin = 2
    image = imagery.read(cells, window.grown(margin))
    values, weights = as_unit(image.pixels), image.valid.astype(np.float32)

    def average(planes: Array, size: int) -> Array:
        sums = ndimage.uniform_filter(planes * weights, (1, size, size))
        return sums / np.maximum(ndimage.uniform_filter(weights, size), np.float32(1e-3))

    means = average(values, 3)
    texture = np.log(average(np.abs(values - means), 3).clip(min=0) + np.float32(_TEXTURE_FLOOR))
    return np.concatenate([means, texture / 10])[:, margin:-margin, margin:-margin]


def _compute_distances(points: Array, references: Array) -> Array:
    """Return the (points, references) squared Euclidean distances."""
    centre = references.mean(axis=0)
    points, references = points - centre, references - centre
    distances = points @ (-2 * references.T)
    distances += np.square(references).sum(axis=1)
    distances += np.square(points).sum(axis=1, keepdims=True)
    return distances
