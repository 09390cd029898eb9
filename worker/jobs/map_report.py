"""The patches and the report that end a workflow."""

from pathlib import Path
from typing import Any

from ...core.raster.classmap import ClassRaster
from ...core.raster.imagery import Imagery
from ...core.report.pages import write_page
from ...core.report.preview import imagery_preview, map_preview
from ...core.results.cover import class_cover
from ...core.results.sieving import apply_min_area
from ...progress import Progress
from ...steps.options import PatchOptions
from .images import first_image
from .polygonize import write_patches
from .settings import shown_settings


def sieve_maps(step: PatchOptions, files: dict[str, Path], progress: Progress) -> None:
    """Apply MIN_AREA_M2 to the map in `files`, or to each map of a directory of photos."""
    if not step.min_area_m2:
        return
    maps, confidences = files["MAP"], files["CONFIDENCE"]
    pairs = [(maps, confidences)]
    if maps.is_dir():
        stems = (
            str(path.relative_to(maps)).removesuffix("_classes.tif")
            for path in sorted(maps.rglob("*_classes.tif"))
        )
        pairs = [(maps / f"{s}_classes.tif", confidences / f"{s}_confidence.tif") for s in stems]
    for pair, share in zip(pairs, progress.shares(len(pairs)), strict=True):
        apply_min_area(*pair, step.min_area_m2, share)


def report_on_first(
    step: PatchOptions,
    source: str,
    bands: str | None,
    files: dict[str, Path],
    progress: Progress,
    **content: Any,
) -> None:
    """Apply MIN_AREA_M2 to a workflow's maps, then call `describe_first_map`."""
    sieve_maps(step, files, progress.stage(0, 0.2))
    describe_first_map(step, source, bands, files, progress.stage(0.2, 1), **content)


def describe_first_map(
    step: PatchOptions,
    source: str,
    bands: str | None,
    files: dict[str, Path],
    progress: Progress,
    **content: Any,
) -> None:
    """Describe the map of an orthomosaic or, of a folder of photos, the first one's."""
    with first_image(source, bands, files["MAP"]) as (imagery, shown):
        if "PSEUDOLABELS" in files:
            path = files["PSEUDOLABELS"] / shown.relative_to(files["MAP"])
            with ClassRaster(path) as labels:
                content["pseudolabels"] = map_preview(labels)
        own_files, name = files | {"MAP": shown}, Path(source).name
        _describe_map(step, imagery, own_files, progress, name=name, **content)


def write_patches_and_report(
    step: PatchOptions, imagery: Imagery, files: dict[str, Path], progress: Progress, **content: Any
) -> None:
    """Apply MIN_AREA_M2 to the map of `imagery`, then trace its patches and describe it."""
    sieve_maps(step, files, progress.stage(0, 0.2))
    _describe_map(step, imagery, files, progress.stage(0.2, 1), **content)


def _describe_map(
    step: PatchOptions, imagery: Imagery, files: dict[str, Path], progress: Progress, **content: Any
) -> None:
    """Describe the map of `imagery`, and trace its patches if `files` has a place for them."""
    with ClassRaster(files["MAP"]) as classes:
        if "PATCHES" in files:
            tracing = progress.stage(0, 0.75, "Tracing patches")
            patches = write_patches(step, classes, files["CONFIDENCE"], files["PATCHES"], tracing)
            content["cover"] = class_cover(patches, classes.legend)
        progress.stage(0.75, 1, "Writing the report")
        content |= {"legend": classes.legend, "map": map_preview(classes)}
    content |= {"image_name": imagery.name, "imagery": imagery_preview(imagery)}
    write_page(files["REPORT"], "map.html", shown_settings(step), progress, **content)
