"""The dock's actions on the three sizes of mosaic."""

from collections.abc import Iterator
from pathlib import Path

from harness import SCRIPTS, Bench, Result, measured
from workloads import SIZES, Workloads


def run(bench: Bench) -> Iterator[Result]:
    """Retraining is the algorithm `retrain`, which `scaling` times."""
    script = Path(__file__).with_name("dock_actions.py")
    for size in SIZES:
        inputs = Workloads(bench, size)
        files = [inputs.mosaic("ortho"), *inputs.mapped("classes", "confidence").values()]
        found = measured([SCRIPTS / "in-qgis", "python", script, *files]).results
        yield from (Result(f"Dock, {size}, {name}: seconds", own) for name, own in found.items())
