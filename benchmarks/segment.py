"""Speed, memory and fidelity of `segment` on large rasters, beside the plain loop."""

import os
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import rasterio
from harness import Bench, Result, qgis_process
from rasterio.windows import Window

from habitrace.core.raster.imagery import Imagery
from habitrace.models.inference.model import Model
from habitrace.models.inference.segmentation import MapFiles, TileMapper
from habitrace.models.inference.selection import MAX_AREA_SHIFT, MIN_AGREEMENT, Agreement
from habitrace.models.inference.tiling import Scene
from habitrace.progress import Progress

CASE = os.environ.get("HABITRACE_BENCH_CASE", "dubai-4")
SIDE_PX = 16_000


def run(bench: Bench) -> Iterator[Result]:
    """Time both on one mosaic. Check the map against float32."""
    model, source = bench.model(CASE), bench.data / "surveys" / CASE / "ortho.tif"
    mosaic = write_mosaic(source, bench.work / f"{CASE}-mosaic.tif", SIDE_PX)
    megapixels = SIDE_PX**2 / 1e6
    fast, exact = bench.work / "fast.tif", bench.work / "exact.tif"
    rounds = [
        (
            qgis_process("segment", ORTHO=mosaic, MODEL=model, OUTPUT=fast),
            plain_loop(mosaic, model, timed=200),
        )
        for _ in range(3)
    ]
    # The round with the median ratio, since a shared machine's speed drifts.
    ours, baseline_s = sorted(rounds, key=lambda pair: pair[1] / pair[0].seconds)[1]
    print("Ratios:", *(f"{plain_s / run.seconds:.2f}" for run, plain_s in rounds))
    print(*ours.log, sep="\n")
    yield Result(f"Plain loop, {megapixels:.0f} Mpx: Mpx/s", megapixels / baseline_s)
    yield Result("segment through qgis_process: Mpx/s", megapixels / ours.seconds)
    yield Result("segment: times the plain loop", baseline_s / ours.seconds, at_least=3)
    bare_s = bare_runtime(mosaic, model)
    yield Result("The runtime alone, on the same tiles: Mpx/s", megapixels / bare_s)
    yield Result("segment: share of that speed", bare_s / ours.seconds, at_least=0.8)
    yield Result("segment: peak GiB", ours.peak_gib, at_most=2)

    float32 = qgis_process("segment", ORTHO=mosaic, MODEL=model, OUTPUT=exact, PRECISION="float32")
    yield Result("segment in float32: times the plain loop", baseline_s / float32.seconds)
    yield Result("segment in float32: peak GiB", float32.peak_gib, at_most=2)
    with rasterio.open(exact) as first, rasterio.open(fast) as second:
        share, shift = Agreement.between(first.read(1), second.read(1))
    yield Result("Whole map: share of pixels equal to float32", share, at_least=MIN_AGREEMENT)
    yield Result("Whole map: largest shift in a class's area", shift, at_most=MAX_AREA_SHIFT)


def plain_loop(ortho: Path, model: Path, overlap: float = 0.15, timed: int | None = None) -> float:
    """Return the seconds that float32 onnxruntime takes on 512 px tiles that overlap.

    Every tile costs the same, so for a slow network only the first `timed` need be run.
    """
    import onnxruntime  # After habitrace.models, which turns its telemetry off.

    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    name, stride = session.get_inputs()[0].name, round(512 * (1 - overlap))
    start = time.perf_counter()
    with rasterio.open(ortho) as image:
        corners = list(
            product(*([*range(0, side - 512, stride), side - 512] for side in image.shape))
        )
        for row, col in corners[:timed]:
            tile = image.read(window=Window(col, row, 512, 512)).astype(np.float32) / 255
            session.run(None, {name: tile[None]})[0].argmax(axis=1)
    return (time.perf_counter() - start) * len(corners) / len(corners[:timed])


def bare_runtime(ortho: Path, model: Path) -> float:
    """Return the seconds that the fastest runtime needs for segment's tiles, with nothing else."""
    from habitrace.models.inference.reduced import reduced_runtimes

    network = Model(model)
    runtime = next(reduced_runtimes(network))
    with Imagery(ortho) as imagery:
        scene, seconds = Scene(imagery, network.card, None, Progress()), 0.0
        for tile in TileMapper(scene, runtime, MapFiles(ortho)).tiles():
            fed = runtime.feed(scene.read(tile).pixels)
            start = time.perf_counter()
            runtime.compiled([fed])
            seconds += time.perf_counter() - start
    return seconds


def write_mosaic(source: Path, path: Path, side_px: int) -> Path:
    """Mirror an image over a large square, stored as the image is."""
    if path.exists():
        return path
    with rasterio.open(source) as image:
        pixels, profile = image.read(), image.profile | {"width": side_px, "height": side_px}
        tags = image.tags()
    rows, cols = (
        np.pad(np.arange(n), (0, side_px), "symmetric")[:side_px] for n in pixels.shape[1:]
    )
    with rasterio.open(path, "w", **profile, bigtiff="if_safer", num_threads="all_cpus") as mosaic:
        mosaic.update_tags(**tags)
        for top in range(0, side_px, 1024):
            strip = pixels.take(rows[top : top + 1024], 1).take(cols, 2)
            mosaic.write(strip, window=Window(0, top, side_px, strip.shape[1]))
    return path
