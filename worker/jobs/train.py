"""The `train` step."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...core.analysis.applicability import fit_applicability
from ...core.datasets.samples import collect_samples
from ...core.geo.vector import Features, read_polygons
from ...core.labels.from_photos import PhotoSet
from ...core.labels.layers import RasterLayer
from ...core.labels.sites import LabelSources, unlabelled_classes
from ...core.labels.vector_labels import buffer_observations, read_vector_labels
from ...core.photos.imagery import open_imagery
from ...core.photos.store import RasterStore
from ...core.raster.classmap import ClassRaster
from ...core.raster.dataset import is_raster
from ...core.raster.extra_bands import add_extra_bands
from ...core.raster.imagery import Imagery
from ...core.report.pages import write_page
from ...core.survey.frames import PositionSettings
from ...errors import UserError
from ...models.inference.model import Model
from ...models.inference.segmentation import MapFiles
from ...progress import Progress
from ...steps.mapping import Train
from ...steps.schema import is_folder
from .field_training import TrainingResult, create_field_data, train_on_field_data
from .segment import map_imagery, read_area
from .settings import settings_of, shown_settings
from .student import train_student

_UNLABELLED_PHOTOS = 32
# An earlier model's own map stands in for the classes that new labels lack.
_REHEARSED_IMAGES = 48
_REHEARSAL_WEIGHT = 0.25


class WorkflowContext(NamedTuple):
    """What a workflow that maps its imagery adds to training.

    `area` is AREA, and `record_path` is where any training points go. If `is_guided`, a student
    also learns from unlabelled ground.
    """

    area: str | None
    record_path: Path
    is_guided: bool


def run(step: Train, progress: Progress) -> dict[str, float | None]:
    """Train on labels, a survey or both."""
    if not step.labels and not step.survey:
        raise UserError("There is nothing to learn from. Give LABELS, a SURVEY, or both.")
    result = train_on(step, progress)
    if step.report:
        content = {"legend": result.legend, "history": result.history, "fitted": result.classifier}
        settings = shown_settings(step)
        write_page(
            step.report, "training.html", settings, progress, name=step.output.name, **content
        )
    return result.get_figures()


def train_on(
    step: Train, progress: Progress, workflow: WorkflowContext | None = None
) -> TrainingResult:
    """Train on rasters or folders of photos, and their labels, and save the model."""
    sources, labels, path = step.ortho, step.labels, step.output
    area, record_path, guided = workflow or (None, None, False)
    reading = progress.stage(0, 0.08, "Reading the imagery")
    with RasterStore(path.parent) as store, ExitStack() as files:
        spare: Iterable[Imagery] = ()
        observations: list[Features] = []
        if is_on_photos := any(map(is_folder, (*sources, *labels))):
            _require_only_class_rasters(step)
            photos = PhotoSet(sources, labels, step.seed, reading)
            images, evidence = photos.labelled(step.bands, store, reading)
            spare = photos.unlabelled(step.bands, store, reading)
        else:
            images, evidence, observations = _open_rasters(step, store, files)
        if guided:
            images += islice(spare, _UNLABELLED_PHOTOS)
        add_extra_bands(images, step.extra_bands, files)
        shapes = read_area(area, images[0])
        if observations and not (step.start_model or step.survey):
            data = create_field_data(step, images, shapes, evidence, observations, progress)
            return train_on_field_data(step, data, path, record_path, progress)
        discs = [
            buffer_observations(table, images[0].grid, step.resolution_m) for table in observations
        ]
        evidence = replace(evidence, layers=[*evidence.layers, *discs])
        if step.start_model and not step.survey:
            evidence = _rehearsed(step.start_model, images, spare, evidence, store, reading)
        evidence = replace(evidence, are_rough=step.rough_labels, are_guided=guided)
        result = TrainingResult(
            *train_student(step, images, evidence, path, progress.stage(0.08, 1))
        )
        if workflow is None or is_on_photos or step.start_model:
            return result
        data = create_field_data(step, images, None, evidence, [], Progress())
        samples = collect_samples(data.scenes, [], data.legend, Progress())
        applicability = fit_applicability(images, samples, step.seed) if len(samples) else None
        return result._replace(applicability=applicability)


def _require_only_class_rasters(step: Train) -> None:
    others = [Path(s).name for s in step.labels if not (is_folder(s) or is_raster(s))]
    others += [name for name in ("SURVEY", "COMPLETE_ZONES") if step.values()[name]]
    if others:
        raise UserError(
            f"A folder of photos learns from class rasters, so {others[0]} cannot be used. "
            "For polygons or a survey, give each image in ORTHO."
        )


def _open_rasters(
    step: Train, store: RasterStore, files: ExitStack
) -> tuple[list[Imagery], LabelSources, list[Features]]:
    """Return the images, their polygons and class rasters, and the tables of points and lines."""
    images = [store.imagery(open_imagery(source, step.bands)) for source in step.ortho]
    layers: list[ClassRaster | Features] = []
    observations = []
    for source in step.labels:
        if is_raster(source):
            layers.append(files.enter_context(ClassRaster(source)))
            continue
        polygons, table = read_vector_labels(
            source, settings_of(step, PositionSettings), images[0].grid.crs
        )
        layers += [polygons] if polygons else []
        observations += [table] if table else []
    if len(images) in (1, len(layers)):
        for position, layer in enumerate(layers):
            image = images[position % len(images)]
            if isinstance(layer, ClassRaster) and image.grid.crs is None:
                layer.lay_on(image)
    zones = read_polygons(step.complete_zones, "COMPLETE_ZONES") if step.complete_zones else None
    return images, LabelSources(layers, step.class_field, step.weight_field, zones), observations


def _rehearsed(
    model: str,
    images: list[Imagery],
    spare: Iterable[Imagery],
    labels: LabelSources,
    store: RasterStore,
    progress: Progress,
) -> LabelSources:
    """Lay a model's map of the classes that the labels lack under them, extending `images`.

    With no example of a class, further training can unlearn it.
    """
    lacking = unlabelled_classes(Model(model).card.classes, labels)
    if not lacking:
        return labels
    progress.info(
        f"The labels have no {', '.join(lacking.names)}, so the earlier model's map stands in."
    )
    if not images[0].extras:  # Extra bands may not cover photos that have no labels.
        images += islice(spare, _UNLABELLED_PHOTOS)
    beneath, unmoved = {}, dict(zip(lacking.ids, lacking.ids, strict=True))
    for position in range(len(images))[-_REHEARSED_IMAGES:]:
        files = MapFiles(store.new_path())
        map_imagery(images[position], model, "auto", files, Progress())
        earlier_map = store.labels(files.classes)
        moved = dict.fromkeys(earlier_map.legend.ids, 0) | unmoved
        beneath[position] = RasterLayer(earlier_map, moved, _REHEARSAL_WEIGHT)
    return replace(labels, beneath=beneath)
