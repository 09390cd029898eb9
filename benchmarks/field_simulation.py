"""Simulated field data, drawn from the dense truth of a survey case."""

import csv
import json
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rasterio
from scipy import ndimage

from habitrace.core.geo.vector import Features
from habitrace.core.geo.vector_writing import write_features

FIELD_CASES = os.environ.get("CASES", "dubai-1 dubai-2 dubai-3 dubai-4 dunes coral-plot").split()
FIELD_SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "0 1 2").split()]
SAMPLED_FRACTION = 0.6
QUADRAT_SIDE_PX, POINTS_PER_QUADRAT = 50, 50


class Case:
    """`sampled` is the truth of the western part, and 0 elsewhere."""

    def __init__(self, directory: Path) -> None:
        self.ortho = directory / "ortho.tif"
        names = json.loads((directory / "case.json").read_text())["classes"]
        self.names = {int(class_id): name for class_id, name in names.items()}
        with rasterio.open(directory / "truth.tif") as dataset:
            self.sampled, self.transform, self.crs = dataset.read(1), dataset.transform, dataset.crs
        self.sampled[:, int(SAMPLED_FRACTION * self.sampled.shape[1]) :] = 0

    def get_ids(self, names: Sequence[str]) -> np.ndarray:
        """Return the truth's id of each class name."""
        ids = {name: class_id for class_id, name in self.names.items()}
        return np.array([ids[name] for name in names])

    def sample_points(
        self, count: int, seed: int, is_stratified: bool = True, error_px: float = 0
    ) -> tuple[np.ndarray, list[str]]:
        """Return (count, 2) coordinates, displaced by up to `error_px`, and their class names."""
        rng, ids = np.random.default_rng(seed), self.sampled.ravel()
        strata = [ids == i for i in np.unique(ids[ids > 0])] if is_stratified else [ids > 0]
        indices = np.concatenate(
            [rng.choice(np.flatnonzero(s), count // len(strata)) for s in strata]
        )
        rows, cols = np.divmod(indices, self.sampled.shape[1])
        errors = (
            error_px * np.sqrt(rng.random(len(rows))) * np.exp(2j * np.pi * rng.random(len(rows)))
        )
        coordinates = self.transform @ (cols + 0.5 + errors.real, rows + 0.5 + errors.imag)
        return np.column_stack(coordinates), [self.names[i] for i in ids[indices]]

    def write_quadrats(self, path: Path, count: int, seed: int) -> Path:
        """Write the percent cover of random 1 m quadrats, each scored at random points."""
        rng, half = np.random.default_rng(seed), QUADRAT_SIDE_PX // 2
        labelled = ndimage.uniform_filter(
            (self.sampled > 0) * 1.0, QUADRAT_SIDE_PX, mode="constant"
        )
        labelled[:half] = labelled[:, :half] = 0
        table = [["x", "y", *self.names.values()]]
        for row, col in rng.choice(np.argwhere(labelled > 0.8), count):
            ids = self.sampled[row - half : row + half, col - half : col + half]
            counts = np.bincount(rng.choice(ids[ids > 0], POINTS_PER_QUADRAT), minlength=256)
            percentages = 100 * counts[list(self.names)] / POINTS_PER_QUADRAT
            table.append([*self.transform @ (col, row), *percentages])
        return write_rows(path, table)


def write_points(path: Path, coordinates: np.ndarray, names: Sequence[str]) -> Path:
    """Write a table of positions and classes."""
    return write_rows(path, [["x", "y", "class"], *zip(*coordinates.T, names, strict=True)])


def write_layer(path: Path, case: Case, geometries: np.ndarray, fields: dict) -> Path:
    """Write geometries in a case's CRS."""
    path.unlink(missing_ok=True)
    write_features(path, Features(path.stem, case.crs.to_wkt(), geometries, fields))
    return path


def write_rows(path: Path, rows: Sequence[Sequence[object]]) -> Path:
    """Write a CSV file."""
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path
