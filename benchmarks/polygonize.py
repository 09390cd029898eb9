"""Speed of `polygonize`, beside GDAL's."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from harness import SCRIPTS, Bench, Result, command_line, measured, qgis_process
from segment import CASE, write_mosaic

SIDE_PX = 11_600


def run(bench: Bench) -> Iterator[Result]:
    """Trace a mirrored map."""
    source = bench.model(CASE).with_name("classes.tif")
    classes = write_mosaic(source, bench.work / f"{CASE}-classes.tif", SIDE_PX)
    yield from beside_gdal(classes, bench.work / "patches.gpkg", rounds=3)


def beside_gdal(classes: Path, output: Path, rounds: int) -> Iterator[Result]:
    """Time both through each interface, in turn. Only ours also measures the patches."""
    files = {"INPUT": classes, "OUTPUT": output}
    script = [SCRIPTS / "in-qgis", "gdal_polygonize.py", "-q", classes, output]
    pairs = {
        "as a command": (lambda: command_line("polygonize", **files), lambda: measured(script)),
        "through qgis_process": (
            lambda: qgis_process("polygonize", **files),
            lambda: qgis_process("gdal:polygonize", **files),
        ),
    }
    seconds = {}
    for interface, pair in pairs.items():
        runs = []
        for trace in pair * rounds:
            output.unlink(missing_ok=True)
            runs.append(trace())
        ours_s, gdal_s = (median(own.seconds for own in runs[n::2]) for n in (0, 1))
        seconds[interface] = ours_s, gdal_s
        what = f"{runs[0].results['PATCH_COUNT']:,} patches {interface}"
        yield Result(f"polygonize, {what}: seconds", ours_s)
        yield Result(f"polygonize, {what}: peak GiB", runs[0].peak_gib)
        yield Result(f"polygonize, {what}: times GDAL's speed", gdal_s / ours_s, at_least=1)
    ratio = seconds["as a command"][1] / seconds["through qgis_process"][0]
    yield Result("polygonize with QGIS's start: times GDAL's without", ratio, at_least=1)
