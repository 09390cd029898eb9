"""Every algorithm through every interface, and how it grows with ten times the input."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from unittest import mock

from harness import Bench, Result, Run, command_line, in_python, qgis_process
from workloads import SIZES, Workloads

from habitrace.steps.catalogue import STEPS

ALGORITHMS = os.environ.get("ALGORITHMS", " ".join(STEPS)).split()
INTERFACES = {own.__name__: own for own in (qgis_process, command_line, in_python)}
# The interfaces differ only in how they start, which larger inputs would hide.
EVERY_INTERFACE_ON = os.environ.get("EVERY_INTERFACE_ON", "small,usual").split(",")
RASTER_STEPS = ("segment", "pseudolabel", "classifytiles", "refinelabels", "rasterfeatures")
RASTER_STEPS += ("reviewtiers", "mergelabels", "polygonize", "evaluate", "cover", "change")
RASTER_STEPS += ("coarselabels", "labeltiles", "exporttiles")


def run(bench: Bench) -> Iterator[Result]:
    """Time each once, with nothing cached."""
    workloads = {size: Workloads(bench, size) for size in SIZES}
    for name in ALGORITHMS:
        runs = {}
        for size, inputs in workloads.items():
            for interface in list(INTERFACES)[: None if size in EVERY_INTERFACE_ON else 1]:
                runs[size, interface] = afresh(INTERFACES[interface], name, inputs)
                yield Result(f"{name}, {size}, {interface}: seconds", runs[size, interface].seconds)
        usual, large = (runs[size, "qgis_process"] for size in ("usual", "ten times"))
        yield Result(f"{name}, usual: peak GiB", usual.peak_gib)
        yield Result(f"{name}, ten times: times as long", large.seconds / usual.seconds, at_most=11)
        yield Result(
            f"{name}, ten times: times the memory",
            large.peak_gib / usual.peak_gib,
            at_most=1.3 if name in RASTER_STEPS else None,
        )


def afresh(interface: Callable[..., Run], name: str, inputs: Workloads, **changes: object) -> Run:
    """Run a step with an empty cache and no earlier results."""
    parameters = inputs.of(name) | changes
    shutil.rmtree(inputs.folder / "out", ignore_errors=True)
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, HABITRACE_CACHE=cache):
        return interface(name, **parameters)
