"""The ways from a survey to a model: by its footprints, or by "The point is the mask"'s chain."""

from dataclasses import replace
from pathlib import Path

from ...core.labels.sites import LabelSources
from ...core.raster.classmap import ClassRaster
from ...core.raster.imagery import Imagery
from ...core.report.history import History
from ...core.survey.coarse import write_coarse_labels
from ...models.inference.segmentation import MapFiles
from ...progress import Progress
from ...steps.survey import MapFromSurvey
from .evidence import screened_scores
from .refinelabels import refine
from .segment import map_imagery
from .student import train_student


def train_chain(
    step: MapFromSurvey, imagery: Imagery, model: Path, scratch: Path, progress: Progress
) -> History:
    """Train by the step's chain, and save the last model."""
    if step.chain == "auto" and step.recipe != "segformer":
        return train_student(step, [imagery], LabelSources(), model, progress)[1]
    links = ("refined", "distilled") if step.chain == "auto" else step.chain.split("-")

    def train(labels: Path, path: Path, share: Progress) -> History:
        with ClassRaster(labels) as raster:
            sources, unsurveyed = LabelSources([raster], are_rough=True), replace(step, survey=())
            return train_student(unsurveyed, [imagery], sources, path, share)[1]

    pool, labels = screened_scores(step, [imagery], progress), scratch / "coarse.tif"
    if "refined" in links:  # A misspelt class is refused before hours of training.
        pool.choice.legend.listed(step.refine_classes, "REFINE_CLASSES")
    write_coarse_labels(labels, pool, imagery, step.max_gap_m, progress.stage(0, 0.02))
    progress = progress.stage(0.02, 1)
    if "distilled" in links:
        first = scratch / "first.onnx"
        train(labels, first, progress.stage(0, 0.35))
        labels, mapping = scratch / "first.tif", progress.stage(0.35, 0.4, "Mapping")
        map_imagery(imagery, first, step.precision, MapFiles(labels), mapping)
        progress = progress.stage(0.4, 1)
    if "refined" in links:
        rough, labels = labels, scratch / "refined.tif"
        refine(step, step.ortho, rough, step.precision, labels, progress.stage(0, 0.4))
        progress = progress.stage(0.4, 1)
    return train(labels, model, progress)
