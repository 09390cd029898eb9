"""A gigapixel mosaic from 150 points, beside the same mosaic from a survey."""

import os
from collections.abc import Iterator

import numpy as np
import rasterio
from field_simulation import Case, write_points
from harness import Bench, Result, qgis_process
from segment import write_mosaic

_CASE, _SIDE_PX = "dubai-4", 32_000


def run(bench: Bench) -> Iterator[Result]:
    """The case is mirrored into a mosaic. Each point moves to a random unmirrored copy."""
    case, directory = Case(bench.case(_CASE)), bench.case(_CASE)
    ortho = write_mosaic(case.ortho, bench.work / "gigapixel.tif", _SIDE_PX)
    coordinates, names = case.sample_points(150, seed=0)
    with rasterio.open(case.ortho) as image:
        period_px = 2 * np.array(image.shape[::-1])
        copies = np.random.default_rng(0).integers(_SIDE_PX // period_px, size=(len(names), 2))
        coordinates += copies * period_px * image.res * (1, -1)
    os.environ["HABITRACE_CACHE"] = str(bench.work / "cold-cache-gigapixel")
    labels = write_points(bench.work / "gigapixel.csv", coordinates, names)
    common = {"ORTHO": ortho, "OUTPUT_FOLDER": bench.work / "gigapixel"}
    from_points = qgis_process("mapfromlabels", LABELS=labels, **common)
    yield Result("1 Gpx from points: seconds", from_points.seconds)
    yield Result("1 Gpx from points: GiB", from_points.peak_gib, at_most=4)
    yield Result("1 Gpx from points: test mIoU", bench.test_miou(_CASE, from_points.results["MAP"]))
    camera = {"FOV_ALONG": 40, "FOV_ACROSS": 60}
    from_survey = qgis_process("mapfromsurvey", SURVEY=directory / "survey.csv", **camera | common)
    yield Result("1 Gpx from a survey: seconds", from_survey.seconds)
    yield Result(
        "1 Gpx: points over survey", from_points.seconds / from_survey.seconds, at_most=1.3
    )
