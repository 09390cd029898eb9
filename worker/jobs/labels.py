"""Opening existing labels and the user's notes, for the jobs that take them."""

from collections.abc import Sequence
from contextlib import ExitStack

from ...core.classes import Legend
from ...core.geo.vector import Features, read_polygons
from ...core.labels.evidence import LabelLayer
from ...core.labels.sites import LabelSources, place_labels
from ...core.raster.classmap import ClassRaster
from ...core.raster.dataset import RasterFile, is_raster
from ...core.review.notes import Notes, read_notes
from ...steps.review import NoteOptions


def open_labels(sources: Sequence[str], files: ExitStack) -> list[ClassRaster | Features]:
    """Open class rasters and read polygon layers. `files` closes them."""
    return [
        files.enter_context(ClassRaster(s)) if is_raster(s) else read_polygons(s, "LABELS")
        for s in sources
    ]


def labels_and_notes(
    step: NoteOptions, raster: RasterFile, legend: Legend, files: ExitStack
) -> tuple[list[LabelLayer], Notes]:
    """Place a step's labels, annotations and decisions on a raster, extending `legend`."""
    sources = LabelSources(open_labels(step.labels, files), step.class_field)
    (existing,), legend = place_labels([raster], legend, sources)
    notes = read_notes(step.annotations, step.decisions, step.class_field, legend, raster.grid)
    return existing, notes
