"""The real field surveys, pooled over their own spatial folds, beside the two forests."""

import csv
import os
from collections import defaultdict
from collections.abc import Iterator
from statistics import mean

import numpy as np
from field_baselines import ForestBaselines
from field_simulation import FIELD_SEEDS, write_points
from harness import Bench, Result
from scipy.spatial import KDTree
from sklearn.metrics import f1_score

import habitrace
from habitrace.core.raster.classmap import ClassRaster

_TARGETS = {"refuge-cove": (0.80, 0.62), "boreal-forest": (0.65, None)}
_PRODUCT = "HabiTrace"


def run(bench: Bench) -> Iterator[Result]:
    """Train on four folds, read the map at the fifth, and pool the predictions."""
    os.environ["HABITRACE_CACHE"] = str(bench.work / "field-cache")
    for survey, targets in _TARGETS.items():
        scores = defaultdict(list)
        for seed in FIELD_SEEDS:
            observed, predictions = _predict_folds(bench, survey, seed)
            for method, predicted in predictions.items():
                f1 = f1_score(observed, predicted, labels=np.unique(observed), average="macro")
                scores[method].append((np.mean(observed == predicted), f1))
        for method, values in scores.items():
            for index, figure in enumerate(("accuracy", "macro F1")):
                target = targets[index] if method == _PRODUCT else None
                yield Result(
                    f"{survey}, {method}: {figure}", mean(v[index] for v in values), target
                )


def _predict_folds(bench: Bench, survey: str, seed: int) -> tuple[np.ndarray, dict]:
    directory = bench.data / "field" / survey
    with (directory / "points.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    coordinates = np.array([(row["x"], row["y"]) for row in rows], float)
    observed, folds = (np.array([row[name] for row in rows]) for name in ("class", "fold"))
    forests = ForestBaselines(directory / "ortho.tif")
    predictions = defaultdict(lambda: np.empty_like(observed))
    for fold in np.unique(folds):
        is_test = folds == fold
        training, pixels = (
            (coordinates[~is_test], observed[~is_test]),
            forests.locate(coordinates[is_test]),
        )
        results = habitrace.mapfromlabels(
            ortho=directory / "ortho.tif",
            labels=write_points(bench.work / "field.csv", *training),
            seed=seed,
            output_folder=bench.work / "field-map",
        )
        with ClassRaster(results["MAP"]) as classes:
            ids = classes.read(classes.grid.whole)[pixels]
            predictions[_PRODUCT][is_test] = classes.legend.names_of(ids)
        nearest = KDTree(training[0]).query(coordinates[is_test])[1]
        predictions["nearest point"][is_test] = training[1][nearest]
        for kind in forests.features:
            predictions[f"forest on {kind}"][is_test] = forests.predict(
                kind, *training, pixels, seed
            )
    return observed, predictions
