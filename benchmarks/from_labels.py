"""`mapfromlabels` on the river: rough, partial labels of four photos map three others."""

from collections.abc import Iterator
from statistics import mean

from harness import Bench, Result, class_ious, qgis_process


def run(bench: Bench) -> Iterator[Result]:
    """Score the test photos' maps."""
    train, test = bench.data / "river/train", bench.data / "river/test"
    mapped = qgis_process(
        "mapfromlabels",
        ORTHO=test,
        OTHER_SITES=train,
        LABELS=train,
        OUTPUT_FOLDER=bench.work / "river-labels",
    )
    ious = class_ious(mapped.results["MAP"], test)
    yield from (Result(f"river: IoU of {name}", iou) for name, iou in ious.items())
    yield Result("river: test mIoU", mean(ious.values()))
    yield Result("river: seconds", mapped.seconds)
