"""Fifty simulated decisions and a retrain: the top of the queue against random patches."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np
from harness import Bench, Result, qgis_process
from reviewer import write_decisions, write_surveyed_area

from habitrace.core.geo.vector import read_features

# The ranking was not chosen on this case.
CASE, DECISIONS, SEEDS = "dubai-2", 50, (0, 1, 2)


def run(bench: Bench) -> Iterator[Result]:
    """Review the surveyed part only, and score on the rest."""
    case, model = bench.data / "surveys" / CASE, bench.model(CASE)
    names = {int(i): n for i, n in json.loads((case / "case.json").read_text())["classes"].items()}
    rasters = {"INPUT": model.with_name("classes.tif")}
    confidence = model.with_name("confidence.tif")

    def test_miou(mapped: Path) -> float:
        page, truth = bench.work / "evaluation.html", case / "truth_test.tif"
        return qgis_process("evaluate", INPUT=mapped, TRUTH=truth, OUTPUT=page).results["MEAN_IOU"]

    area, path = write_surveyed_area(case, bench.work / "area.gpkg"), bench.work / "queue.gpkg"
    qgis_process("reviewtiers", **rasters, PROBABILITIES=confidence, AREA=area, OUTPUT=path)
    queue, before = read_features(str(path)), test_miou(rasters["INPUT"])
    gains, seconds = {"ranked": [], "random": []}, []
    for seed in SEEDS:
        shuffled = np.random.default_rng(seed).permutation(len(queue))
        for kind, rows in (("ranked", np.arange(len(queue))), ("random", shuffled)):
            decisions = bench.work / f"{kind}-{seed}.gpkg"
            write_decisions(queue.take(rows[:DECISIONS]), case / "truth.tif", names, decisions)
            retrained = qgis_process(
                "retrain",
                **rasters,
                ORTHO=case / "ortho.tif",
                CONFIDENCE=confidence,
                DECISIONS=decisions,
                START_MODEL=model,
                SEED=seed,
                OUTPUT_FOLDER=bench.work / f"retrained-{kind}-{seed}",
            )
            gains[kind].append(test_miou(retrained.results["MAP"]) - before)
            seconds.append(retrained.seconds)
    print(f"From {before:.3f}:", {kind: np.round(gain, 3).tolist() for kind, gain in gains.items()})
    ranked, random = map(mean, gains.values())
    yield Result("50 random patches: gain in test mIoU", random)
    yield Result("The first 50 of the queue: gain in test mIoU", ranked, at_least=round(random, 4))
    yield Result("retrain through qgis_process: seconds", mean(seconds))
