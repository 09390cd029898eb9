"""`sensortransfer` on a simulated sensor: beyond the optical image, and beside the paper's code."""

import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import mean

import numpy as np
import rasterio
from harness import CASES, SEEDS, Bench, Result, class_ious, qgis_process
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sonar import write_case

from habitrace.core.geo.points import values_at
from habitrace.core.labels.points import TruthPoints
from habitrace.core.raster.classmap import ClassRaster
from habitrace.core.raster.dataset import RasterFile
from habitrace.core.sensors.fitting import SEARCHES
from habitrace.core.survey.frames import PositionSettings
from habitrace.progress import Progress

_PIXELS_PER_CELL = 8
# With this many pixels to a cell, 62,000 of this case's cells lie under the optical image.
_TIMED_CASE, _TIMED_PIXELS_PER_CELL = "dubai-4", 9
_TIMED_TREES, _FINAL_TREES = 8, 100


def run(bench: Bench) -> Iterator[Result]:
    """Score each case. A seed draws other speckle and other points."""
    for case in CASES:
        scores = defaultdict(list)
        for seed in SEEDS:
            folder = bench.work / f"{case}-sonar"
            inputs = write_case(bench.case(case), folder, _PIXELS_PER_CELL, seed)
            maps = qgis_process("sensortransfer", **inputs, OUTPUT_FOLDER=folder, SEED=seed).results
            for name in ("STUDENT", "DIRECT", "CLUSTERS"):
                scores[name].append(
                    mean(class_ious(maps[name], folder / "truth_test.tif").values())
                )
        print(case, {name: np.round(own, 3).tolist() for name, own in scores.items()})
        yield Result(f"{case}: the clusters' mIoU", mean(scores["CLUSTERS"]))
        yield Result(f"{case}: the student's", mean(scores["STUDENT"]), mean(scores["DIRECT"]))
    if _TIMED_CASE in CASES:
        yield from _speed(bench)


def _speed(bench: Bench) -> Iterator[Result]:
    folder = bench.work / "timed-sonar"
    inputs = write_case(bench.case(_TIMED_CASE), folder, _TIMED_PIXELS_PER_CELL, 0)
    ours = qgis_process("sensortransfer", **inputs, OUTPUT_FOLDER=folder)
    qgis_process("rasterfeatures", INPUT=inputs["STUDENT_RASTER"], OUTPUT=folder / "features.tif")
    search_s, theirs = _plain_scikit_learn(inputs, folder / "features.tif")
    with (
        ClassRaster(ours.results["STUDENT"]) as student,
        ClassRaster(folder / "truth_test.tif") as test,
    ):
        truth = test.sample(student.grid)
        accuracies = [
            (own == truth)[truth > 0].mean() for own in (student.read(student.grid.whole), theirs)
        ]
    print(*ours.log, sep="\n")
    yield Result("sensortransfer: seconds", ours.seconds)
    yield Result("sensortransfer: peak GiB", ours.peak_gib)
    yield Result(
        "Times the paper's search for the student alone", search_s / ours.seconds, at_least=5
    )
    yield Result("Accuracy beyond the optical image", accuracies[0], at_least=accuracies[1] - 0.01)


def _plain_scikit_learn(inputs: dict[str, Path], features: Path) -> tuple[float, np.ndarray]:
    """Return the seconds of the student's search, scaled up from a few trees, and its map."""
    with RasterFile(inputs["TEACHER_RASTER"]) as image, RasterFile(features) as stack:
        points = TruthPoints(
            str(inputs["POINTS"]), None, PositionSettings(None, None, None), None, Progress()
        )
        colours = values_at(image.floats, image.grid, points.pixels(image.grid), [np.nan] * 3)
        centres = np.stack(np.broadcast_arrays(*stack.grid.centres_in(image.grid)), -1).reshape(
            -1, 2
        )
        under = values_at(image.floats, image.grid, centres, [np.nan] * 3)
    with rasterio.open(features) as stack:
        cells, shape = (
            StandardScaler().fit_transform(stack.read().reshape(stack.count, -1).T),
            stack.shape,
        )
    is_taught = ~np.isnan(under[:, 0] + cells[:, 0])
    labels = _searched(colours, points.ids, _FINAL_TREES)[1].predict(under[is_taught])
    seconds, student = _searched(cells[is_taught], labels, _TIMED_TREES)
    return seconds, student.predict(cells).reshape(shape)


def _searched(
    rows: np.ndarray, ids: np.ndarray, trees: int
) -> tuple[float, RandomForestClassifier]:
    """Try each of the grid's forests on one fold. Every tree and fold costs the same."""
    search, scores = SEARCHES["full"], {}
    rows, _, ids, _ = train_test_split(rows, ids, test_size=0.2, random_state=0)
    fitted, held, fitted_ids, held_ids = train_test_split(rows, ids, test_size=0.2, random_state=0)
    start = time.perf_counter()
    for leaf, count in product(search.min_samples_leaf, search.max_features):
        forest = RandomForestClassifier(
            trees, min_samples_leaf=leaf, max_features=count, n_jobs=-1, random_state=0
        )
        scores[forest] = forest.fit(fitted, fitted_ids).score(held, held_ids)
    seconds = (time.perf_counter() - start) * 5 * sum(search.n_estimators) / trees
    return seconds, max(scores, key=scores.get).set_params(n_estimators=_FINAL_TREES).fit(rows, ids)
