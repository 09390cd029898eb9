"""Table 1 of "The point is the mask" on the default network, and full supervision beside it.

The chains are run link by link, so that they share their first model.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np
import rasterio
from harness import CASES, Bench, Result, qgis_process

# Two models then take the steps that QUALITY=fast takes on most cases.
STEPS_PER_MODEL = 200


def run(bench: Bench) -> Iterator[Result]:
    """Score each chain on each case, and what refinement does to each class of a map."""
    scores = defaultdict(list)
    for case in CASES:
        maps = _maps(bench, case)
        for name, path in maps.items():
            scores[name].append(bench.test_miou(case, path))
            yield Result(f"{case}: {name}", scores[name][-1])
        before, after = (
            bench.test_ious(case, maps[name]) for name in ("coarse", "its map, refined")
        )
        for name in before:
            yield Result(f"{case}: IoU that refinement adds to {name}", after[name] - before[name])
    for name, values in scores.items():
        yield Result(f"Mean test mIoU: {name}", mean(values))


def _maps(bench: Bench, case: str) -> dict[str, Path]:
    ortho, folder = bench.case(case) / "ortho.tif", bench.work / f"{case}-chains"
    folder.mkdir(exist_ok=True)

    def learnt(labels: Path, **settings: object) -> Path:
        model, mapped = labels.with_suffix(".onnx"), labels.with_stem(f"{labels.stem}-learnt")
        settings = settings or {"STEPS": STEPS_PER_MODEL, "ROUGH_LABELS": True}
        qgis_process("train", ORTHO=ortho, LABELS=labels, OUTPUT=model, **settings)
        qgis_process("segment", ORTHO=ortho, MODEL=model, OUTPUT=mapped)
        return mapped

    def refined(labels: Path) -> Path:
        path = labels.with_stem(f"{labels.stem}-refined")
        qgis_process("refinelabels", ORTHO=ortho, INPUT=labels, OUTPUT=path)
        return path

    coarse = folder / "coarse.tif"
    qgis_process("coarselabels", ORTHO=ortho, SURVEY=bench.case(case) / "survey.csv", OUTPUT=coarse)
    first = learnt(coarse)
    first_refined = refined(first)
    dense = _surveyed_truth(bench.case(case) / "truth.tif", coarse, folder / "dense.tif")
    return {
        "coarse": first,
        "its map, refined": first_refined,
        "refined": learnt(refined(coarse)),
        "distilled": learnt(first),
        "refined-distilled": learnt(first_refined),
        "full supervision": learnt(dense, STEPS=2 * STEPS_PER_MODEL),
    }


def _surveyed_truth(truth: Path, coarse: Path, path: Path) -> Path:
    with (
        rasterio.open(truth) as whole,
        rasterio.open(coarse) as surveyed,
        rasterio.open(path, "w", **whole.profile) as dense,
    ):
        dense.write(np.where(surveyed.read() > 0, whole.read(), 0))
    return path
