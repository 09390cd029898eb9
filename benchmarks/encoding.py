"""Encoding a view and answering a click, in the dock, beside SAM in PyTorch."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import numpy as np
import torch
from harness import SCRIPTS, Bench, Result
from peer_sam import hub_folder, normalised, write_vit_b_checkpoint
from segment import write_mosaic

from habitrace.models.sam.sources import load_original, load_transformers
from habitrace.steps.options import DEFAULT_SAM

HUGE_SIDE_PX = 32_000


def run(bench: Bench) -> Iterator[Result]:
    """Work in the dock on a gigapixel mosaic, then time the peers."""
    source = bench.data / "surveys/dubai-4/ortho.tif"
    mosaic = write_mosaic(source, bench.work / "dubai-4-huge.tif", HUGE_SIDE_PX)
    mapped = bench.model("dubai-2").parent
    command = [SCRIPTS / "in-qgis", "python", Path(__file__).with_name("in_dock.py")]
    command += [mosaic, bench.data / "surveys/dubai-2/ortho.tif", mapped]
    dock = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    view_s, click_s = median(dock["views"]), median(dock["clicks"])

    image = normalised(np.zeros((3, 1024, 1024)))
    same = load_transformers(hub_folder(DEFAULT_SAM))
    vit_b = load_original(write_vit_b_checkpoint(bench.work / "vit_b.pth"))
    with torch.inference_mode():
        same_s = _median_s(lambda: same.get_image_embeddings(image), 5)
        vit_b_s = _median_s(lambda: vit_b.image_encoder(image), 3)
        features, click = same.get_image_embeddings(image), torch.full((1, 1, 1, 2), 500.0)
        decoder_s = _median_s(lambda: same(image_embeddings=features, input_points=click), 31)

    yield Result("Encoding a view in the dock, drawing it included: s", view_s)
    yield Result(f"Times the same model in PyTorch ({same_s:.2f} s)", same_s / view_s, at_least=3)
    yield Result(f"Times ViT-B in PyTorch ({vit_b_s:.2f} s)", vit_b_s / view_s, at_least=10)
    yield Result("Click to outline drawn: median ms", 1000 * click_s, at_most=50)
    what = f"Times the PyTorch decoder alone ({1000 * decoder_s:.0f} ms)"
    yield Result(what, decoder_s / click_s, at_least=1)
    for activity, stall_s in dock["stalls"].items():
        yield Result(f"Longest stall, {activity}: ms", 1000 * stall_s, at_most=100)


def _median_s(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)
