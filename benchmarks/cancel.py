"""How long a run takes to stop."""

import time
from collections.abc import Iterator
from contextlib import suppress

from harness import Bench, Result

from habitrace.steps.mapping import Train
from habitrace.worker.client import run_in_worker
from habitrace.worker.process import Cancelled


def run(bench: Bench) -> Iterator[Result]:
    """Cancel training while it starts, reads, loads torch and trains, as Processing does."""
    folder = bench.data / "surveys/dubai-4"
    values = {"ortho": folder / "ortho.tif", "labels": folder / "truth.tif"}
    step = Train.bind(values | {"output": bench.work / "cancelled.onnx"})
    delays = []
    for after_s in (0.1, 0.5, 1, 1.5, 2, 3, 6):
        moment = time.perf_counter() + after_s
        with suppress(Cancelled):
            run_in_worker(step, lambda *_: None, lambda at=moment: time.perf_counter() > at)
        delays.append(time.perf_counter() - moment)
    yield Result("Slowest cancel: seconds", max(delays), at_most=2)
