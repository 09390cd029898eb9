"""What the default loses on other flights, and with a shifted survey. Both are simulated."""

import csv
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np
import pyproj
import rasterio
from affine import Affine
from harness import CASES, Bench, Result, qgis_process
from rasterio.enums import Resampling

COARSER = 1.8
# The gain of red, green and blue: a cast times an exposure.
FLIGHTS = {
    "dark and blue": 0.75 * np.array([0.85, 1.0, 1.1]),
    "bright and warm": 1.2 * np.array([1.1, 1.0, 0.85]),
}
SHIFT_M, SHIFT_BEARING = 0.2, 307


def run(bench: Bench) -> Iterator[Result]:
    """Compare with the default map of each case."""
    usual = {
        case: bench.test_miou(case, bench.model(case).with_name("classes.tif")) for case in CASES
    }
    for name, gains in FLIGHTS.items():
        losses = []
        for case in CASES:
            ortho = _other_flight(bench.case(case) / "ortho.tif", gains, bench.work / "flight.tif")
            mapped = bench.work / "flight-map.tif"
            qgis_process("segment", ORTHO=ortho, MODEL=bench.model(case), OUTPUT=mapped)
            losses.append(usual[case] - bench.test_miou(case, mapped))
            yield Result(f"{case}, {name} flight: mIoU lost", losses[-1])
        yield Result(f"A {name} flight: mean mIoU lost", mean(losses), at_most=0.05)
    losses = []
    for case in CASES:
        survey = _shifted(bench.case(case) / "survey.csv", bench.work / "shifted.csv")
        run = bench.map_case(case, "-shifted", SURVEY=survey)
        print(*(line for line in run.log if "the survey" in line), sep="\n")
        losses.append(usual[case] - bench.test_miou(case, run.results["MAP"]))
        yield Result(f"{case}, shifted survey: mIoU lost", losses[-1])
    yield Result("A shifted survey: mean mIoU lost", mean(losses), at_most=0.02)


def _other_flight(source: Path, gains: np.ndarray, path: Path) -> Path:
    with rasterio.open(source) as image:
        height, width = (round(side / COARSER) for side in image.shape)
        pixels = image.read(out_shape=(3, height, width), resampling=Resampling.average)
        transform = image.transform @ Affine.scale(image.width / width, image.height / height)
        profile = {"crs": image.crs, "transform": transform, "height": height, "width": width}
    with rasterio.open(path, "w", count=3, dtype="uint8", **profile) as flight:
        flight.write((pixels * gains[:, None, None]).round().clip(0, 255).astype(np.uint8))
    return path


def _shifted(source: Path, path: Path) -> Path:
    with source.open() as file:
        rows = list(csv.DictReader(file))
    earth = pyproj.Geod(ellps="WGS84")
    for row in rows:
        start = float(row["GPSLongitude"]), float(row["GPSLatitude"])
        row["GPSLongitude"], row["GPSLatitude"], _ = earth.fwd(*start, SHIFT_BEARING, SHIFT_M)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([list(rows[0]), *(row.values() for row in rows)])
    return path
