"""The `change` step."""

from contextlib import ExitStack, closing
from pathlib import Path

from ...core import styles
from ...core.change.dates import Date, Status, TwoDates
from ...core.change.events import EVENT_COLOURS, PatchEvents
from ...core.change.transitions import STATUS_LEGEND, ChangeFiles, Transitions
from ...core.geo.vector_writing import write_batches
from ...core.raster.classmap import ClassRaster
from ...core.report.pages import write_page
from ...core.report.preview import map_preview
from ...core.report.tables import rows_by_class, write_csv
from ...core.results.comparison import require_same_base
from ...core.review.confidence import open_confidence
from ...errors import UserError
from ...progress import Progress
from ...steps.figures import Change
from ..outputs import output_files
from .settings import shown_settings


def run(step: Change, progress: Progress) -> dict[str, float]:
    """Fill the output folder."""
    files = output_files(step)
    with ExitStack() as opened:
        before, after = (
            Date(
                opened.enter_context(ClassRaster(source)),
                open_confidence(source, confidence, f"{name}_CONFIDENCE", opened, progress),
            )
            for name, source, confidence in (
                ("BEFORE", step.before, step.before_confidence),
                ("AFTER", step.after, step.after_confidence),
            )
        )
        dates = TwoDates(before, after, step.tolerance_m, step.min_confidence)
        _describe(dates, before.classes, after.classes, progress)
        rasters = ChangeFiles(files["GAINS"], files["LOSSES"], files["STATUS"])
        events = opened.enter_context(closing(PatchEvents(dates, step.output_folder)))
        found = Transitions(dates, rasters, progress.stage(0, 0.8, "Comparing"), events.follow)
        previews = [map_preview(date.classes, dates.legend) for date in (before, after)]
        figures = found.per_class() | events.finish(step.min_area_m2)
        outlines = events.outlines(progress.stage(0.8, 1, "Tracing the changed patches"))
        write_batches(files["EVENTS"], outlines, styles.categories("event", EVENT_COLOURS))
    write_csv(files["TABLE"], rows_by_class(found.legend, figures))
    write_csv(files["TRANSITIONS"], found.rows())
    with ClassRaster(files["STATUS"]) as status:
        previews.append(map_preview(status))
    names = [before.classes.name, after.classes.name]
    if names[0] == names[1]:
        names = [f"{Path(own).parent.name}/{names[0]}" for own in (step.before, step.after)]
    shares = {own: found.share(own) for own in Status}
    content = {"found": found, "figures": figures, "previews": previews, "shares": shares}
    content |= {"names": names, "statuses": STATUS_LEGEND}
    content["unit"] = "m" if dates.grid.crs else "px"
    write_page(files["REPORT"], "change.html", shown_settings(step), progress, **content)
    return {"COMPARED_M2": float(found.areas_m2.sum())} | {
        f"{own.name}_SHARE": shares[own] for own in Status if own is not Status.PERSISTENT
    }


def _describe(dates: TwoDates, before: ClassRaster, after: ClassRaster, progress: Progress) -> None:
    require_same_base(before.legend, before.name, after.legend, after.name)
    if not dates.shared_ids:
        raise UserError(
            f"No class of {before.name} ({', '.join(before.legend.names)}) is also one of "
            f"{after.name} ({', '.join(after.legend.names)})."
        )
    if not (before.legend.is_named and after.legend.is_named):
        progress.warn("A map has no class names, so classes are matched by number.")
    if alone := [own.name for own in dates.legend if own.id not in dates.shared_ids]:
        progress.warn(
            f"Only one of the maps knows {', '.join(alone)}. "
            "Its gain or loss may be a change of legend, and not of the ground."
        )
    if dates.grid.crs is None:
        progress.warn("The maps have no CRS, so areas and the tolerance are in pixels.")
    progress.info(f"The registration tolerance is {dates.tolerance_m:.3g} m.")
