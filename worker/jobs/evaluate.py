"""The `evaluate` step."""

import math
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ...core.analysis.training_record import exclude_training_points
from ...core.geo.vector import Features, read_polygons
from ...core.raster.classmap import ClassRaster
from ...core.raster.dataset import is_raster
from ...core.report.pages import write_page
from ...core.report.tables import write_csv
from ...core.results.comparison import Comparison, compare, split_zones
from ...core.results.photos import compare_photos
from ...core.survey.frames import PositionSettings, read_placed
from ...errors import UserError
from ...progress import Progress
from ...steps.results import Evaluate
from ...steps.schema import is_folder
from ..locations import get_training_record_directory
from .settings import settings_of, shown_settings


def run(step: Evaluate, progress: Progress) -> dict[str, float | None]:
    """Score a map or a folder of them, and return the pooled figures."""
    comparison = comparison_of(step, progress)
    if empty := int(comparison.pooled.counts[:, -1].sum()):
        progress.warn(
            f"The map has no class at {empty:,} truth {comparison.unit}; they count as misses."
        )
    content = {"name": Path(step.input).name, "comparison": comparison}
    write_page(step.output, "evaluation.html", shown_settings(step), progress, **content)
    if step.table:
        write_csv(step.table, comparison.rows())
    figures = comparison.pooled.overall()
    if comparison.accuracies:
        _, figures["accuracy_low"], figures["accuracy_high"] = comparison.accuracies[0].overall
    figures["excluded_points"] = comparison.excluded_count
    return {name.upper(): None if math.isnan(value) else value for name, value in figures.items()}


def comparison_of(step: Evaluate, progress: Progress) -> Comparison:
    """Count where a map, or a folder of them, agrees with the truth."""
    on_photos = is_folder(step.input) or is_folder(step.truth)
    return _on_photos(step, progress) if on_photos else _on_one_map(step, progress)


def _on_photos(step: Evaluate, progress: Progress) -> Comparison:
    if step.zones:
        raise UserError("ZONES apply to one map, not to folders, where each photo is a zone.")
    if not (is_folder(step.truth) or is_raster(step.truth)):
        raise UserError(
            f"TRUTH for a folder of maps must be a folder of class rasters, unlike {step.truth}."
        )
    return compare_photos(step.input, step.truth, progress)


def _on_one_map(step: Evaluate, progress: Progress) -> Comparison:
    zones = split_zones(read_polygons(step.zones, "ZONES"), step.zone_field) if step.zones else {}
    with ExitStack() as files:
        mapped = files.enter_context(ClassRaster(step.input))
        truth: ClassRaster | Features
        if is_raster(step.truth):
            truth = files.enter_context(ClassRaster(step.truth))
        else:
            truth = read_placed(step.truth, settings_of(step, PositionSettings), mapped.grid.crs)
        if isinstance(truth, ClassRaster) and mapped.grid.crs is None:
            truth.lay_on(mapped)
        excluded_count = 0
        if isinstance(truth, Features):
            directories = Path(step.input).parent, get_training_record_directory()
            truth, excluded_count = exclude_training_points(truth, mapped, *directories, progress)
        comparison = compare(mapped, truth, step.class_field, zones, progress)
        return replace(comparison, excluded_count=excluded_count)
