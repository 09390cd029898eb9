"""Maps from simulated points and quadrats on the six cases, beside the two forests."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np
import rasterio
from field_baselines import ForestBaselines
from field_simulation import FIELD_CASES, FIELD_SEEDS, Case, write_points
from harness import Bench, Result
from sklearn.metrics import jaccard_score

import habitrace
from habitrace.core.raster.classmap import ClassRaster

_ERROR_PX = 10
# The forests are scored on a lattice of test pixels, which is 16 times as quick.
_FOREST_STRIDE = 4
_TARGETS = {
    "150 points: mIoU": {"at_least": 0.56},
    "30 points: mIoU": {"at_least": 0.46},
    "150 quadrats: mIoU": {"at_least": 0.52},
    "150 quadrats: cover error": {"at_most": 0.06},
    "150 displaced points: loss of mIoU": {"at_most": 0.03},
}


def run(bench: Bench) -> Iterator[Result]:
    """Sample the western part of each case, and score the maps on its test truth."""
    os.environ["HABITRACE_CACHE"] = str(bench.work / "field-cache")
    case_means = defaultdict(list)
    for name in FIELD_CASES:
        for figure, values in _measure_case(bench, name).items():
            case_means[figure].append(mean(values))
            yield Result(f"{name}, {figure}", mean(values))
    for figure, values in case_means.items():
        yield Result(f"Mean, {figure}", mean(values), **_TARGETS.get(figure, {}))


def _measure_case(bench: Bench, name: str) -> dict[str, list[float]]:
    case, figures = Case(bench.case(name)), defaultdict(list)
    forests = ForestBaselines(case.ortho)
    with rasterio.open(bench.case(name) / "truth_test.tif") as dataset:
        truth = dataset.read(1)
    table, common = bench.work / "field.csv", {"ortho": case.ortho}
    common["output_folder"] = bench.work / "field-map"
    pixels = tuple(_FOREST_STRIDE * np.argwhere(truth[::_FOREST_STRIDE, ::_FOREST_STRIDE]).T)
    for seed in FIELD_SEEDS:
        for count in (150, 30):
            coordinates, names = case.sample_points(count, seed)
            write_points(table, coordinates, names)
            mapped = habitrace.mapfromlabels(labels=table, seed=seed, **common)["MAP"]
            figures[f"{count} points: mIoU"].append(_score_map(mapped, case, truth)[0])
            for kind in forests.features:
                predicted = forests.predict(kind, coordinates, case.get_ids(names), pixels, seed)
                score = _compute_miou(truth[pixels], predicted)
                figures[f"{count} points: mIoU of the forest on {kind}"].append(score)
        write_points(table, *case.sample_points(150, seed, error_px=_ERROR_PX))
        error_m = _ERROR_PX * case.transform.a
        results = habitrace.mapfromlabels(
            labels=table, position_error_m=error_m, seed=seed, **common
        )
        loss = figures["150 points: mIoU"][-1] - _score_map(results["MAP"], case, truth)[0]
        figures["150 displaced points: loss of mIoU"].append(loss)
        case.write_quadrats(table, 150, seed)
        results = habitrace.mapfromquadrats(quadrats=table, seed=seed, **common)
        miou, cover_error = _score_map(results["MAP"], case, truth)
        figures["150 quadrats: mIoU"].append(miou)
        figures["150 quadrats: cover error"].append(cover_error)
    return figures


def read_case_ids(path: Path, case: Case) -> np.ndarray:
    """Return a map with the class ids of the case's truth."""
    with ClassRaster(path) as classes:
        table = np.zeros(256, np.uint8)
        table[classes.legend.ids] = case.get_ids(classes.legend.names)
        return table[classes.read(classes.grid.whole)]


def _score_map(path: Path, case: Case, truth: np.ndarray) -> tuple[float, float]:
    """Return the mIoU, and half the summed differences of the mapped and true area fractions."""
    observed, predicted = truth[truth > 0], read_case_ids(path, case)[truth > 0]
    differences = np.bincount(observed, minlength=256) - np.bincount(predicted, minlength=256)
    return _compute_miou(observed, predicted), np.abs(differences).sum() / 2 / len(observed)


def _compute_miou(observed: np.ndarray, predicted: np.ndarray) -> float:
    return jaccard_score(observed, predicted, labels=np.unique(observed), average="macro")
