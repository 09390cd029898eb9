"""4 Mpx from 150 points with a cold cache, beside the student on the same points as polygons."""

import os
from collections.abc import Iterator

import numpy as np
import shapely
from field_simulation import Case, write_layer, write_points
from harness import Bench, Result, qgis_process

_CASE, _BUFFER_M = "dubai-3", 0.2


def run(bench: Bench) -> Iterator[Result]:
    """Time both through qgis_process. Polygons train the student, with its teacher."""
    case = Case(bench.case(_CASE))
    coordinates, names = case.sample_points(150, seed=0)
    discs = shapely.buffer(shapely.points(coordinates), _BUFFER_M)
    labels = {
        "points": write_points(bench.work / "points.csv", coordinates, names),
        "polygons": write_layer(
            bench.work / "discs.gpkg", case, discs, {"class": np.array(names, object)}
        ),
    }
    runs = {}
    for kind, path in labels.items():
        os.environ["HABITRACE_CACHE"] = str(bench.work / f"cold-cache-{kind}")
        output = bench.work / f"speed-{kind}"
        runs[kind] = qgis_process(
            "mapfromlabels", ORTHO=case.ortho, LABELS=path, OUTPUT_FOLDER=output
        )
        yield Result(f"4 Mpx from {kind}: seconds", runs[kind].seconds)
        yield Result(
            f"4 Mpx from {kind}: test mIoU", bench.test_miou(_CASE, runs[kind].results["MAP"])
        )
    yield Result("4 Mpx from points: GiB", runs["points"].peak_gib, at_most=2)
    yield Result("4 Mpx: speed-up", runs["polygons"].seconds / runs["points"].seconds, at_least=10)
