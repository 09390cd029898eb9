"""Speed of `interpolate`, beside one SciPy call per class."""

import time
from collections.abc import Callable, Iterator
from statistics import median

import numpy as np
import rasterio
from harness import Bench, Result, qgis_process
from scipy.interpolate import griddata

import habitrace
from habitrace.core.geo import crs

FRAMES, CLASSES = 10_000, 31


def run(bench: Bench) -> Iterator[Result]:
    """Time both in this process, on a simulated survey. Ours also reads and writes its files."""
    rng = np.random.default_rng(0)
    lane, frame = np.divmod(np.arange(FRAMES), 160)
    points = np.column_stack([0.75 * lane, 0.33 * np.where(lane % 2, 159 - frame, frame)])
    points += rng.normal(0, 0.05, points.shape)
    origin, scores = np.array([318_000, 7_665_000]), rng.random((FRAMES, CLASSES))
    table, output = bench.work / "frames.csv", bench.work / "scores.tif"
    np.savetxt(
        table,
        np.hstack([scores, crs.transform("EPSG:32740", crs.WGS84, points + origin)]),
        fmt=["%.3f"] * CLASSES + ["%.9f"] * 2,
        delimiter=",",
        header=",".join([*(f"Habitat_{n}" for n in range(CLASSES)), "GPSLongitude", "GPSLatitude"]),
        comments="",
    )
    ours_s = _seconds(lambda: habitrace.interpolate(input=table, output=output))
    with rasterio.open(output) as result:
        cells = np.column_stack(result.xy(*np.indices(result.shape).reshape(2, -1))) - origin
    baseline_s = _seconds(lambda: [griddata(points, column, cells) for column in scores.T])
    yield Result(f"griddata per class, {FRAMES:,} frames, {CLASSES} classes: seconds", baseline_s)
    yield Result("interpolate, CSV to GeoTIFF, in process: seconds", ours_s)
    yield Result("interpolate: times griddata", baseline_s / ours_s, at_least=10)
    through_qgis = qgis_process("interpolate", INPUT=table, OUTPUT=output)
    yield Result("interpolate through qgis_process: seconds", through_qgis.seconds)


def _seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)
