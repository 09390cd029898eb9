"""The `mergelabels` step."""

from contextlib import ExitStack

from ...core.classes import Legend
from ...core.raster.dataset import RasterFile
from ...core.review.confidence import Confidence
from ...core.review.merging import Trusted, write_merged
from ...errors import UserError
from ...progress import Progress
from ...steps.review import MergeLabels
from .labels import labels_and_notes


def run(step: MergeLabels, progress: Progress, legend: Legend | None = None) -> None:
    """Write the merged labels. Classes in `legend` keep their ids."""
    with ExitStack() as files:
        image = files.enter_context(RasterFile(step.ortho))
        labels, notes = labels_and_notes(step, image, legend or Legend(), files)
        if not any(len(layer.ids) for layer in notes.layers):
            raise UserError(
                "There is nothing to merge: ANNOTATIONS has no outlines, and DECISIONS "
                "no confirmed, rejected or changed patches."
            )
        confidence = None
        if step.confidence:
            confidence = files.enter_context(Confidence(step.confidence, "CONFIDENCE"))
        existing = [
            Trusted(
                layer, step.label_weight, confidence if index == 0 else None, step.min_confidence
            )
            for index, layer in enumerate(labels)
        ]
        write_merged(step.output, image.grid, existing, notes, progress)
