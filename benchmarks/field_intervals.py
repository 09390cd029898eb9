"""How often the cross-validated interval holds the accuracy against dense truth."""

import os
import re
from collections.abc import Iterator
from itertools import product
from statistics import mean

import numpy as np
import shapely
from field_accuracy import read_case_ids
from field_simulation import FIELD_CASES, FIELD_SEEDS, Case, write_layer, write_points
from harness import Bench, Result

import habitrace


def run(bench: Bench) -> Iterator[Result]:
    """Map the sampled part of each case from 150 random points."""
    os.environ["HABITRACE_CACHE"] = str(bench.work / "field-cache")
    is_covered, errors = [], []
    for name, seed in product(FIELD_CASES, FIELD_SEEDS):
        case = Case(bench.case(name))
        height, width = case.sampled.shape[0], np.flatnonzero(case.sampled.any(axis=0))[-1] + 1
        area = shapely.box(*case.transform @ (0, height), *case.transform @ (width, 0))
        points = case.sample_points(150, seed, is_stratified=False)
        results = habitrace.mapfromlabels(
            ortho=case.ortho,
            labels=write_points(bench.work / "field.csv", *points),
            area=write_layer(bench.work / f"{name}-{seed}-area.gpkg", case, np.array([area]), {}),
            seed=seed,
            output_folder=bench.work / "field-map",
        )
        accuracy = np.mean((read_case_ids(results["MAP"], case) == case.sampled)[case.sampled > 0])
        bounds = re.search(r"\(([\d.]+)% to ([\d.]+)%\)", results["REPORT"].read_text()).groups()
        is_covered.append(float(bounds[0]) <= 100 * accuracy <= float(bounds[1]))
        errors.append(results["CV_ACCURACY"] - accuracy)
    yield Result("Cross-validated less true accuracy: mean", mean(errors))
    yield Result(
        f"Intervals that hold the true accuracy, of {len(errors)}", np.mean(is_covered), 0.9
    )
