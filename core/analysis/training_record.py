"""The record of the field points that trained a model, which `evaluate` leaves out.

Models and maps get shared, so they hold only an id. The positions stay in this layer.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from scipy.spatial import KDTree

from ...errors import UserError
from ...progress import Progress
from ..datasets.samples import Samples
from ..geo.grid import Grid
from ..geo.shapes import Shapes, placed
from ..geo.vector import Features, read_features
from ..geo.vector_writing import write_features
from ..raster.classmap import ClassRaster
from ..raster.writing import TRAINING_ID_TAG
from .cross_validation import CrossValidation

RECORD_FILE_NAME = "training_points.gpkg"
# Covers the rounding of coordinates that were exported again, to six decimals of a degree.
_MAX_MATCH_DISTANCE_M = 0.1


def write_training_record(
    path: Path,
    training_id: str,
    grids: Sequence[Grid],
    samples: Samples,
    validation: CrossValidation,
) -> None:
    """Write the field points among `samples`, with the held-out prediction of those assessed."""
    names = np.array(validation.legend.names, object)
    predicted, folds = np.full(len(samples), None, object), np.zeros(len(samples), np.int32)
    assessed = np.searchsorted(samples.sample_ids, validation.samples.sample_ids)
    predicted[assessed], folds[assessed] = names[validation.predicted], validation.folds.indices + 1
    geometries = np.empty(len(samples), object)
    for index, grid in enumerate(grids):
        is_in_scene = samples.scene_indices == index
        points = placed(shapely.points(samples.centres[is_in_scene]), grid)
        geometries[is_in_scene] = Features("", grid.crs, points, {}).geometries_in(grids[0].crs)
    fields = {
        "data_row": samples.rows.astype(np.int32),
        "observed": names[samples.fractions.argmax(axis=1)],
        "predicted": predicted,
        "fold": folds,
        "training_id": np.full(len(samples), training_id, object),
    }
    write_features(
        path, Features(path.stem, grids[0].crs, geometries, fields).take(samples.rows > 0)
    )


def exclude_training_points(
    truth: Features, mapped: ClassRaster, map_directory: Path, archive: Path, progress: Progress
) -> tuple[Features, int]:
    """Return `truth` without the points that trained `mapped`, and how many those were.

    The record is looked for in `map_directory`, and then by its id in `archive`.
    """
    training_id = mapped.dataset.tags().get(TRAINING_ID_TAG, "")
    if not re.fullmatch("[0-9a-f]+", training_id) or shapely.get_dimensions(truth.geometries).max():
        return truth, 0
    paths = (map_directory / RECORD_FILE_NAME, archive / training_id / RECORD_FILE_NAME)
    records = (read_features(str(path)) for path in paths if path.is_file())
    record = next((r for r in records if training_id in r.fields.get("training_id", ())), None)
    if record is None:
        progress.warn(
            f"The points that trained {mapped.name} are not on this computer, so they cannot be "
            f"left out of {truth.name}. Put the run's {RECORD_FILE_NAME} beside the map."
        )
        return truth, 0
    parts, rows = shapely.get_parts(truth.geometries, return_index=True)
    truth = replace(truth.take(rows), geometries=parts)
    grid, to_metres = mapped.grid, mapped.grid.central_metres()
    training_m, truth_m = (
        grid.to_pixels(shapely.bounds(Shapes(layer, grid).geometries)[:, :2], None) @ to_metres.T
        for layer in (record, truth)
    )
    tree = KDTree(training_m[np.isfinite(training_m).all(axis=1)])
    distances_m = tree.query(np.nan_to_num(truth_m, nan=1e12))[0]
    is_training = distances_m <= min(np.sqrt(grid.pixel_area_m2()) / 2, _MAX_MATCH_DISTANCE_M)
    if is_training.all():
        raise UserError(
            f"All {len(truth):,} points of {truth.name} trained {mapped.name}, so they cannot test "
            "it. Give independent TRUTH, or see the cross-validation in the map's report."
        )
    if count := int(is_training.sum()):
        progress.warn(f"{count:,} points of {truth.name} trained the map, and are left out.")
    return truth.take(~is_training), count
