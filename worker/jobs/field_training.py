"""Train on points, lines or quadrats: the feature classifier, distilled where it would be slow."""

import hashlib
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from ...core.analysis.applicability import Applicability, fit_applicability
from ...core.analysis.training_record import RECORD_FILE_NAME, write_training_record
from ...core.classes import Legend
from ...core.datasets.samples import Scene, collect_samples, keep_observed_classes
from ...core.geo.shapes import Shapes
from ...core.geo.vector import Features
from ...core.labels.layers import RasterLayer
from ...core.labels.sites import LabelSources, assemble_sites
from ...core.labels.sources import LabelSource, PixelLabels
from ...core.labels.vector_labels import create_point_labels
from ...core.raster.cache import random_access
from ...core.raster.classmap import ClassRaster
from ...core.raster.imagery import Imagery
from ...core.report.history import History
from ...models.card import TRAINING_ID_KEY
from ...models.classifier.library import BACKBONES, NETWORK
from ...models.feature_classifier.backbones import CNN_BACKBONES, BackbonePaths
from ...models.feature_classifier.classifier import save_classifier
from ...models.feature_classifier.extractor import FeatureExtractor
from ...models.feature_classifier.predictor import write_pseudo_labels
from ...models.feature_classifier.training import (
    FeatureClassifier,
    TrainingConfig,
    train_classifier,
)
from ...models.training.schedule import EFFORTS
from ...progress import Progress
from ...steps.mapping import LabelOptions
from ...steps.options import DEFAULT_BACKBONE, DEFAULT_CNN
from ...steps.training import ModelOptions, TrainingOptions
from ..locations import cache_folder, get_training_record_directory, pretrained_folder
from .evidence import scale_alike
from .recipes import recipe_name
from .settings import options_of
from .student import train_student

# Above this many model pixels, training a student and mapping with it takes less time.
MAX_DIRECT_PIXELS = 80_000_000
_STUDENT_OUTPUT_STRIDE = 4
_DISTILLATION_STEPS = 400


class TrainingResult(NamedTuple):
    """`history` is None unless a student was trained, and `classifier` unless one was fitted."""

    legend: Legend
    history: History | None
    classifier: FeatureClassifier | None = None
    applicability: Applicability | None = None

    def get_figures(self) -> dict[str, float | None]:
        """Return the results AGREEMENT and CV_ACCURACY."""
        accuracy = self.classifier.validation.accuracy.overall.value if self.classifier else None
        return {"AGREEMENT": self.history and self.history.agreement, "CV_ACCURACY": accuracy}


class FieldData(NamedTuple):
    """The inputs of `train_on_field_data`. `dense_labels` are the scenes' polygons and rasters."""

    scenes: Sequence[Scene]
    sources: Sequence[LabelSource]
    legend: Legend
    dense_labels: LabelSources = LabelSources()


def create_field_data(
    step: LabelOptions,
    images: Sequence[Imagery],
    area: Shapes | None,
    dense_labels: LabelSources,
    observations: Sequence[Features],
    progress: Progress,
) -> FieldData:
    """Match the classes of all the labels. `area` applies to the first of `images`."""
    # The ids of class rasters are fixed, so they are entered first.
    legend = Legend.union(s.legend for s in dense_labels.layers if isinstance(s, ClassRaster))[0]
    sources = []
    for table in observations:
        source, legend = create_point_labels(
            table, legend, step.class_field, step.weight_field, step.position_error_m, progress
        )
        sources.append(source)
    every_image = replace(dense_labels, are_guided=True)
    sites, legend = assemble_sites(images, [None] * len(images), legend, every_image, progress)
    scenes = [
        Scene(image, None if index else area, [PixelLabels(image.name, evidence, step.seed)])
        for index, (image, evidence) in enumerate(sites)
    ]
    return FieldData(scenes, sources, legend, dense_labels)


def train_on_field_data(
    step: ModelOptions,
    data: FieldData,
    model_path: Path,
    record_path: Path | None,
    progress: Progress,
) -> TrainingResult:
    """Save a model at `model_path`. A workflow, which maps the scenes, also gives `record_path`."""
    scenes, training = data.scenes, options_of(step, TrainingOptions)
    images = [scene.imagery for scene in scenes]
    recipe_name(training, None)  # Refuses settings that the recipe would ignore.
    scale_alike(images, None)
    # The matrices are small, and BLAS threads that wait for each other slow them several times.
    with random_access(), threadpool_limits(1):
        samples = collect_samples(scenes, data.sources, data.legend, progress)
        samples, legend = keep_observed_classes(samples, data.legend, progress)
        is_large = (
            max(scene.count_pixels(step.resolution_m) for scene in scenes) > MAX_DIRECT_PIXELS
        )
        may_distil = is_large or training.recipe != "default"
        may_use_position = record_path is not None and len(scenes) == 1 and not may_distil
        config = TrainingConfig(step.resolution_m, step.seed, may_use_position)
        fitting = progress.stage(0, 0.3 if may_distil else 0.97)
        classifier = train_classifier(
            scenes, samples, legend, _open_extractor(progress), config, fitting
        )
        applicability = fit_applicability(images, samples, step.seed) if record_path else None

    training_id = hashlib.sha256(classifier.map_head.coefficients.tobytes()).hexdigest()[:32]
    card = replace(classifier.card, origin=classifier.card.origin | {TRAINING_ID_KEY: training_id})
    classifier, history = replace(classifier, card=card), None
    pixel_count = max(scene.count_pixels(card.resolution_m) for scene in scenes)
    if pixel_count > MAX_DIRECT_PIXELS or training.recipe != "default":
        history = _distil(training, classifier, data, model_path, progress.stage(0.3, 1))
    else:
        coefficients = classifier.portable_head.coefficients
        save_classifier(model_path, classifier.network, coefficients, classifier.calibration, card)
    archived = get_training_record_directory() / training_id / RECORD_FILE_NAME
    with tempfile.TemporaryDirectory(dir=model_path.parent) as directory:
        record = record_path or Path(directory, RECORD_FILE_NAME)
        grids = [image.grid for image in images]
        write_training_record(record, training_id, grids, samples, classifier.validation)
        archived.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(record, archived)
    return TrainingResult(legend, history, classifier, applicability)


def _open_extractor(progress: Progress) -> FeatureExtractor:
    paths = (
        library.require(name, name, pretrained_folder(), progress) / NETWORK
        for library, name in ((CNN_BACKBONES, DEFAULT_CNN), (BACKBONES, DEFAULT_BACKBONE))
    )
    return FeatureExtractor(BackbonePaths(*paths), cache_folder(), progress)


def _distil(
    step: TrainingOptions,
    classifier: FeatureClassifier,
    data: FieldData,
    model_path: Path,
    progress: Progress,
) -> History:
    """Train a student on the classifier's map of part of each scene, under any dense labels."""
    card, images = classifier.card, [scene.imagery for scene in data.scenes]
    progress.info("The feature classifier labels part of the imagery for a student, which maps it.")
    with tempfile.TemporaryDirectory(dir=model_path.parent) as directory, ExitStack() as files:
        paths = [Path(directory, f"{index}.tif") for index in range(len(images))]
        write_pseudo_labels(classifier, paths, step.seed, progress.stage(0, 0.05, "Labelling"))
        rasters = [files.enter_context(ClassRaster(path)) for path in paths]
        identity = {class_id: class_id for class_id in card.classes.ids}
        layers = {index: RasterLayer(raster, identity) for index, raster in enumerate(rasters)}
        labels = replace(data.dense_labels, beneath=layers)
        # The student's cells are as large as the classifier's.
        resolution_m = (
            card.resolution_m and card.resolution_m * card.output_stride / _STUDENT_OUTPUT_STRIDE
        )
        step_count = (
            _DISTILLATION_STEPS * EFFORTS[step.quality] if step.recipe == "default" else None
        )
        step = replace(step, resolution_m=resolution_m, steps=step.steps or step_count)
        return train_student(step, images, labels, model_path, progress.stage(0.05, 1), card)[1]
