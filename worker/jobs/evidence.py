"""Gathering a step's labels and surveys into crops to train on."""

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ...core.classes import Legend
from ...core.labels.evidence import ScoredAreas
from ...core.labels.from_survey import survey_areas
from ...core.labels.layers import RasterLayer
from ...core.labels.sampling import CropSource
from ...core.labels.scale import choose_resolution_m
from ...core.labels.sites import LabelSources, assemble_sites
from ...core.raster.classmap import ClassRaster
from ...core.raster.imagery import Imagery
from ...core.survey.coarse import write_coarse_labels
from ...core.survey.footprints import CameraSettings
from ...core.survey.overlap import inside
from ...core.survey.pool import ScorePool, ScreeningSettings
from ...models.card import ModelCard, apply_scaling, describe_scaling, select_bands
from ...models.recipes.catalogue import ARCHITECTURES, TileRecipe
from ...progress import Progress
from ...steps.mapping import Train
from ...steps.survey import MapFromSurvey
from ...steps.training import TrainingOptions
from .settings import settings_of
from .surveys import read_scores

_MAX_SAMPLED_IMAGES = 16


def crop_source(
    step: TrainingOptions,
    images: Sequence[Imagery],
    labels: LabelSources,
    earlier: ModelCard | None,
    name: str,
    recipe: TileRecipe | None,
    scratch: Path,
    files: ExitStack,
    progress: Progress,
) -> CropSource:
    """Lay all the evidence on the images, for the recipe of this name."""
    areas: list[ScoredAreas | None] = [None] * len(images)
    legend, resolution_m = Legend(), step.resolution_m
    known_ids: list[int] = []
    scale_alike(images, earlier)
    if earlier is not None:
        legend, known_ids = earlier.classes, earlier.classes.ids
        if all(image.grid.crs for image in images):
            resolution_m = resolution_m or earlier.resolution_m
    if isinstance(step, Train | MapFromSurvey) and step.survey:
        pool = screened_scores(step, images, progress)
        legend, known_ids = pool.choice.legend, []
        if recipe:  # The papers' recipes know only labels.
            folder = Path(files.enter_context(tempfile.TemporaryDirectory(dir=scratch)))
            coarse = _coarse_layers(pool, images, step.max_gap_m, folder, files)
            labels = replace(labels, beneath=coarse)
        else:
            camera, grids = settings_of(step, CameraSettings), [image.grid for image in images]
            areas = survey_areas(pool, camera, step.max_gap_m, grids, progress)
    sites, legend = assemble_sites(images, areas, legend, labels, progress)
    resolution_m = choose_resolution_m(
        [s for s in sites if s.evidence.layers or s.evidence.areas], resolution_m, progress
    )
    strides = (ARCHITECTURES[name].output_stride, ARCHITECTURES[name].size_multiple)
    side_px = recipe.window_px if recipe else None
    return CropSource(sites, legend, resolution_m, strides, step.seed, progress, known_ids, side_px)


def screened_scores(
    step: Train | MapFromSurvey, images: Sequence[Imagery], progress: Progress
) -> ScorePool:
    """Read a step's surveys, without their bad frames and phantom classes."""
    pool = read_scores(step, step.survey, progress, images)
    return pool.screened(settings_of(step, ScreeningSettings), progress)


def scale_alike(images: Sequence[Imagery], earlier: ModelCard | None) -> None:
    """Give all `images` the bands and scaling of the `earlier` model, or else fit one scaling."""
    if earlier is not None:
        for image in images:
            earlier.prepare(image)
        return
    first, *others = images
    for image in others:
        select_bands(image, first.band_names, describe_scaling(first))
    first.fit_band_ranges(others[:: len(others) // _MAX_SAMPLED_IMAGES + 1])
    for image in others:
        # `assemble_sites` reports images whose band counts differ.
        if (len(image.bands), len(image.extras)) == (len(first.bands), len(first.extras)):
            apply_scaling(image, describe_scaling(first))


def _coarse_layers(
    pool: ScorePool,
    images: Sequence[Imagery],
    max_gap_m: float | None,
    folder: Path,
    files: ExitStack,
) -> dict[int, RasterLayer]:
    layers, ids = {}, pool.choice.legend.ids
    for position, image in enumerate(images):
        if any((s.used & inside(s.survey.lonlat, image.grid)).any() for s in pool.surveys):
            path = folder / f"{position}.tif"
            write_coarse_labels(path, pool, image, max_gap_m, Progress())
            raster = files.enter_context(ClassRaster(path))
            layers[position] = RasterLayer(raster, dict(zip(ids, ids, strict=True)))
    return layers
