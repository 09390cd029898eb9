"""`mapfromsurvey` at the size of the papers' larger lagoon: time and memory, stage by stage."""

import csv
import time
from collections.abc import Iterator
from itertools import count, pairwise
from pathlib import Path

import numpy as np
import psutil
import rasterio
from harness import SCRIPTS, Bench, Result
from segment import write_mosaic

from habitrace.core.geo import crs

CASE, SIDE_PX, FRAMES = "dubai-4", 48_000, 57_000
# The report is counted with the patches.
_STAGES = ("Training", "Mapping", "Tracing patches")


def run(bench: Bench) -> Iterator[Result]:
    """The case is mirrored into a mosaic, and its survey with it."""
    ortho = write_mosaic(bench.case(CASE) / "ortho.tif", bench.work / "lagoon.tif", SIDE_PX)
    settings = {"ORTHO": ortho, "SURVEY": _survey(bench), "OUTPUT_FOLDER": bench.work / "lagoon"}
    settings |= {"FOV_ALONG": 40, "FOV_ACROSS": 60}
    command = [SCRIPTS / "qgis-process", "run", "habitrace:mapfromsurvey", "--"]
    command += [f"{name}={value}" for name, value in settings.items()]
    log, stages = bench.work / "lagoon.log", {"Starting": [time.perf_counter(), 0]}
    with log.open("w") as file, psutil.Popen(command, stdout=file, stderr=file) as process:
        while process.poll() is None:
            for name in _STAGES:
                if name not in stages and f"{name}\n" in log.read_text():
                    stages[name] = [time.perf_counter(), 0]
            latest = list(stages.values())[-1]
            latest[1] = max(latest[1], _resident_gib(process))
            time.sleep(0.1)
    print(log.read_text())
    if process.returncode:
        raise RuntimeError("mapfromsurvey failed")
    starts = [start for start, _ in stages.values()] + [time.perf_counter()]
    for (name, (_, peak_gib)), (start, end) in zip(stages.items(), pairwise(starts), strict=True):
        yield Result(f"{name}: seconds", end - start)
        yield Result(f"{name}: peak GiB", peak_gib, at_most=4)
        if name == "Mapping":
            yield Result("Mapping: Mpx/s", SIDE_PX**2 / 1e6 / (end - start), at_least=10)


def _resident_gib(process: psutil.Process) -> float:
    """Add up qgis_process and its worker."""
    try:
        return sum(own.memory_info().rss for own in (process, *process.children(True))) / 2**30
    except psutil.NoSuchProcess:
        return 0


def _survey(bench: Bench) -> Path:
    """Repeat the survey on the mosaic's copies that are not mirrored, along its diagonal."""
    with (bench.case(CASE) / "survey.csv").open() as file:
        rows = list(csv.DictReader(file))
    with rasterio.open(bench.case(CASE) / "ortho.tif") as image:
        system, period = image.crs.to_wkt(), 2 * np.multiply(image.shape[::-1], image.res) * (1, -1)
    lonlat = np.array([[row["GPSLongitude"], row["GPSLatitude"]] for row in rows], float)
    places, frames = crs.transform(crs.WGS84, system, lonlat), []
    for copy in count():
        moved = crs.transform(system, crs.WGS84, places + copy * period)
        for row, (longitude, latitude) in zip(rows, moved, strict=True):
            frames.append(row | {"GPSLongitude": longitude, "GPSLatitude": latitude})
        if len(frames) >= FRAMES:
            break
    with (path := bench.work / "lagoon.csv").open("w", newline="") as file:
        csv.writer(file).writerows([list(rows[0]), *(row.values() for row in frames[:FRAMES])])
    return path
