"""The `reviewtiers` step."""

from contextlib import ExitStack

from ...core import styles
from ...core.geo.shapes import Shapes
from ...core.geo.vector import Features, read_polygons
from ...core.geo.vector_writing import write_batches
from ...core.raster.classmap import ClassRaster
from ...core.review.confidence import Confidence
from ...core.review.tiers import TIER_NAMES, TierSettings, review_queue
from ...progress import Progress
from ...steps.review import ReviewTiers
from .labels import labels_and_notes
from .settings import settings_of


def run(step: ReviewTiers, progress: Progress) -> dict[str, int]:
    """Write the queue, and count its tiers."""
    counts = {f"{name.upper()}_COUNT": 0 for name in (*TIER_NAMES, "candidate")}

    def counted(batch: Features) -> Features:
        for tier in TIER_NAMES:
            counts[f"{tier.upper()}_COUNT"] += int((batch.fields["tier"] == tier).sum())
        counts["CANDIDATE_COUNT"] += int(batch.fields["candidate"].sum())
        return batch

    with ExitStack() as files:
        classes = files.enter_context(ClassRaster(step.input))
        confidence = files.enter_context(Confidence(step.probabilities, "PROBABILITIES"))
        labels, notes = labels_and_notes(step, classes, classes.legend, files)
        area = Shapes(read_polygons(step.area, "AREA"), classes.grid) if step.area else None
        settings = settings_of(step, TierSettings)
        queue = review_queue(classes, confidence, labels, notes, area, settings, progress)
        write_batches(step.output, map(counted, queue), styles.tiers())
    return counts
