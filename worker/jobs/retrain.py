"""The `retrain` step: mergelabels, train and segment, then compare the two maps."""

from contextlib import ExitStack

from ...core.change.dates import Date, Status, TwoDates
from ...core.change.transitions import ChangeFiles, Transitions
from ...core.labels.sites import LabelSources
from ...core.raster.classmap import ClassRaster
from ...core.raster.extra_bands import add_extra_bands
from ...core.raster.imagery import Imagery
from ...core.report.tables import rows_by_class, write_csv
from ...models.inference.segmentation import MapFiles
from ...progress import Progress
from ...steps.review import MergeLabels, Retrain
from ..outputs import output_files
from . import mergelabels
from .segment import map_imagery, read_area
from .student import train_student


def run(step: Retrain, progress: Progress) -> dict[str, float]:
    """Fill the output folder."""
    files = output_files(step)
    merge = MergeLabels(
        ortho=step.ortho,
        labels=(step.input, *step.labels),
        confidence=step.confidence,
        annotations=step.annotations,
        decisions=step.decisions,
        class_field=step.class_field,
        output=files["MERGED_LABELS"],
    )
    with ExitStack() as opened:
        imagery = opened.enter_context(Imagery(step.ortho, step.bands))
        area = read_area(step.area, imagery)
        before = opened.enter_context(ClassRaster(step.input))
        before.use_byte_ids()
        add_extra_bands([imagery], step.extra_bands, opened)
        mergelabels.run(merge, progress.stage(0, 0.05, "Merging the labels"), before.legend)
        with ClassRaster(merge.output) as merged:
            training = progress.stage(0.05, 0.85)
            train_student(step, [imagery], LabelSources([merged]), files["MODEL"], training)
        rasters = MapFiles(files["MAP"], files["NEW_CONFIDENCE"])
        mapping = progress.stage(0.85, 0.97, "Mapping")
        map_imagery(imagery, files["MODEL"], step.precision, rasters, mapping, area)
        with ClassRaster(files["MAP"]) as after:
            dates = TwoDates(Date(before), Date(after), tolerance_m=0, min_confidence=0)
            found = Transitions(dates, ChangeFiles(files["CHANGES"]), progress.stage(0.97, 1))
    areas = {name: found.per_class()[name] for name in ("before_m2", "after_m2")}
    write_csv(files["AREAS"], rows_by_class(found.legend, areas))
    return {"CHANGED_SHARE": found.share(Status.CHANGED)}
