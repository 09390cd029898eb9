"""The `cover` step."""

from pathlib import Path
from typing import Any

from ...core import styles
from ...core.cover.estimation import overall_accuracy
from ...core.cover.figures import Cover as Figures
from ...core.cover.figures import of_photos
from ...core.cover.measuring import measure_cover, zone_layer
from ...core.cover.reference import check_map, draw_sample
from ...core.cover.zoning import Cells, Zones, Zoning
from ...core.geo.vector import read_polygons
from ...core.geo.vector_writing import write_features
from ...core.labels.points import TruthPoints
from ...core.photos.pairing import named_maps
from ...core.raster.classmap import ClassRaster
from ...core.report.pages import write_page
from ...core.report.preview import map_preview
from ...core.report.tables import rows_by_class, write_csv
from ...core.results.comparison import split_zones
from ...core.survey.frames import PositionSettings
from ...errors import UserError
from ...progress import Progress
from ...steps.figures import Cover
from ...steps.schema import is_folder
from ..outputs import output_files
from .settings import settings_of, shown_settings


def get_skipped_products(step: Cover) -> set[str]:
    """Return the products that these parameters do not produce.

    A user's file of such a name, such as their own zones.gpkg, then does not block the run.
    """
    is_written = {"ZONE_COVER": step.zones or step.cell_size_m, "ADJUSTED": step.reference}
    return {name for name, value in is_written.items() if not value}


def run(step: Cover, progress: Progress) -> dict[str, float | None]:
    """Fill the output folder."""
    files, content = output_files(step), dict[str, Any](checked=None, accuracy=None, map=None)
    if is_folder(step.input):
        cover, is_placed = _of_photos(step, progress)
    else:
        with ClassRaster(step.input) as classes:
            cover = _of_map(step, classes, files, content, progress)
            is_placed = classes.grid.crs is not None
    write_csv(files["TABLE"], cover.rows())
    write_csv(files["SIZES"], cover.size_rows())
    content |= {"name": Path(step.input).name, "cover": cover, "unit": "m" if is_placed else "px"}
    write_page(files["REPORT"], "cover.html", shown_settings(step), progress, **content)
    return {
        "MAPPED_M2": float(cover.tally.area_m2[0].sum()),
        "PATCH_COUNT": int((cover.counted.units == 0).sum()),
        "ACCURACY": content["accuracy"] and content["accuracy"][0],
    }


def _of_map(
    step: Cover,
    classes: ClassRaster,
    files: dict[str, Path],
    content: dict[str, Any],
    progress: Progress,
) -> Figures:
    grid, zoning, points = classes.grid, _zoning(step, classes), None
    if not classes.ids_present:
        raise UserError(f"{classes.name} has no pixel with a class.")
    if step.sample_size:
        sample = draw_sample(classes, step.sample_size, step.seed, progress.stage(0, 0.1))
        write_features(files["SAMPLE"], sample, styles.sample_points())
    if step.reference:
        positions = settings_of(step, PositionSettings)
        points = TruthPoints(step.reference, step.class_field, positions, grid.crs, progress)
    cover = measure_cover(
        classes, zoning, step.min_area_m2, files["PATCHES"], progress.stage(0.1, 0.85)
    )
    if zoning:
        _require_mapped_zones(cover, classes.name, progress)
        layer = zone_layer(cover, zoning, grid.crs)
        write_features(files["ZONE_COVER"], layer, styles.patches(cover.legend, alpha="0.4"))
    if points:
        checked = check_map(classes, cover.tally.area_m2[0], points, progress)
        content |= {"checked": checked, "accuracy": overall_accuracy(checked.figures)}
        write_csv(files["ADJUSTED"], rows_by_class(checked.legend, checked.figures))
    content["map"] = map_preview(classes)
    return cover


def _of_photos(step: Cover, progress: Progress) -> tuple[Figures, bool]:
    for name in ("ZONES", "CELL_SIZE_M", "SAMPLE_SIZE", "REFERENCE"):
        if step.values()[name]:
            raise UserError(
                f"{name} applies to one map, not to a folder, where each photo is a zone."
            )
    photos, are_placed = {}, set()
    for file in progress.track(named_maps(step.input)):
        with ClassRaster(file.path) as classes:
            photos[file.shown] = measure_cover(classes, None, step.min_area_m2, None, Progress())
            are_placed.add(classes.grid.crs is not None)
    if not any(own.tally.area_m2.any() for own in photos.values()):
        raise UserError(f"{step.input} holds no maps, such as segment makes of a folder of photos.")
    if len(are_placed) > 1:
        raise UserError("Only some of the maps have a CRS, so metres would be added to pixels.")
    if not (is_placed := are_placed.pop()):
        progress.warn("The maps have no CRS, so areas and lengths are in pixels.")
    return of_photos(photos), is_placed


def _zoning(step: Cover, classes: ClassRaster) -> Zoning | None:
    if step.zones and step.cell_size_m:
        raise UserError("Give ZONES or CELL_SIZE_M, not both.")
    if step.zones:
        return Zones(split_zones(read_polygons(step.zones, "ZONES"), step.zone_field), classes.grid)
    return Cells(step.cell_size_m, classes.grid) if step.cell_size_m else None


def _require_mapped_zones(cover: Figures, map_name: str, progress: Progress) -> None:
    is_mapped = cover.tally.area_m2[1:].sum(axis=1) > 0
    if not is_mapped.any():
        raise UserError(f"ZONES do not overlap {map_name}. Check their CRS.")
    if cover.kind == "zone" and not is_mapped.all():
        empty = [name for name, own in zip(cover.names[1:], is_mapped, strict=True) if not own]
        progress.warn(f"{len(empty):,} zones have no mapped ground, such as {empty[0]}.")
