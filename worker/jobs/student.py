"""Training a student, for the jobs that do."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from ...about import version
from ...core.classes import Legend
from ...core.classification.pictures import fingerprint
from ...core.labels.sampling import CropSource
from ...core.labels.sites import LabelSources
from ...core.labels.tiles import TileSet
from ...core.raster.cache import random_access
from ...core.raster.imagery import Imagery
from ...core.report.history import History
from ...models.card import FEATURE_CLASSIFIER, TRAINING_ID_KEY, ModelCard, describe_scaling
from ...models.classifier.library import BACKBONES, NETWORK
from ...models.classifier.runtime import Network
from ...models.inference.model import ModelFile
from ...models.pretrained import Start, backbone_file, earlier_student
from ...models.recipes.catalogue import ARCHITECTURES, TILE_RECIPES, Architecture, TileRecipe
from ...models.training.schedule import EFFORTS, FEWEST_GUIDED_STEPS, training_steps
from ...progress import Progress
from ...steps.options import DEFAULT_BACKBONE
from ...steps.training import TrainingOptions
from ..locations import cache_folder, pretrained_folder
from ..unfinished import state_file
from . import recipes
from .evidence import crop_source

if TYPE_CHECKING:
    from ...models.training.segmenter import Trained

_EXPORT_SAMPLE_CROPS = 16


def train_student(
    step: TrainingOptions,
    images: Sequence[Imagery],
    labels: LabelSources,
    path: Path,
    progress: Progress,
    teacher: ModelCard | None = None,
) -> tuple[Legend, History]:
    """Check all the evidence, train on it and save the model at `path`.

    A `teacher` gives the classes and the scaling, as START_MODEL does, but no weights.
    """
    progress.stage(0, 0.03, "Reading the evidence")
    card, earlier = (
        _read_start_model(step.start_model, progress) if step.start_model else (teacher, None)
    )
    name = recipes.recipe_name(step, earlier)
    recipe = recipes.tile_recipe(step, name, earlier) if name in TILE_RECIPES else None
    with ExitStack() as files:
        files.enter_context(random_access())
        crops = crop_source(step, images, labels, card, name, recipe, path.parent, files, progress)
        if recipe:
            trained = _fit_papers_recipe(step, name, recipe, crops, earlier, progress)
        else:
            trained = _fit_default(step, crops, earlier, labels, progress)
        sample = [crops.draw(False) for _ in range(crops.worth(_EXPORT_SAMPLE_CROPS))]

    from ...models.training.export import save_model

    described = _card(step, ARCHITECTURES[name], recipe, crops, trained, card)
    save_model(path, trained.network, described, sample)
    offsets_m = (
        grid.central_metres() @ px for grid, px in zip(crops.grids, crops.offsets_px, strict=True)
    )
    offset_m = max(math.hypot(*offset) for offset in offsets_m)
    return crops.legend, trained.history._replace(survey_offset_m=offset_m)


def _read_start_model(source: str, progress: Progress) -> tuple[ModelCard | None, Start | None]:
    """Return START_MODEL's card, and its weights unless it is a feature classifier."""
    card = ModelFile(source).card
    if card.origin.get("architecture") == FEATURE_CLASSIFIER:
        progress.info("START_MODEL is a feature classifier, so a new network learns its classes.")
        return card, None
    start = earlier_student(Path(source))
    return start.card, start


def _fit_default(
    step: TrainingOptions,
    crops: CropSource,
    earlier: Start | None,
    labels: LabelSources,
    progress: Progress,
) -> Trained:
    start = earlier or Start(backbone_file(pretrained_folder()))
    steps = step.steps or training_steps(crops.labelled_px, earlier is not None)
    backbone, members = None, EFFORTS[step.quality]
    has_weak_evidence = crops.footprints or labels.are_guided
    if not (has_weak_evidence and crops.bands >= 3 and steps >= FEWEST_GUIDED_STEPS):
        steps, members = step.steps or steps * members, 1
    else:
        folder = BACKBONES.require(
            DEFAULT_BACKBONE, DEFAULT_BACKBONE, pretrained_folder(), progress
        )
        backbone = Network(folder / NETWORK, "auto", cache_folder())
    # torch takes seconds to load, so bad input has been refused by now.
    from ...models.training.committee import fit_students
    from ...models.training.loop import Plan

    plan, training = (
        Plan(steps, step.seed, labels.are_rough),
        progress.stage(0.03, 0.98, "Training"),
    )
    return fit_students(
        crops,
        start,
        plan,
        backbone,
        members,
        lambda own: _state(crops, start, (own, members, backbone is None)),
        training,
    )


def _fit_papers_recipe(
    step: TrainingOptions,
    name: str,
    recipe: TileRecipe,
    crops: CropSource,
    earlier: Start | None,
    progress: Progress,
) -> Trained:
    weights = recipes.class_weights(step.class_weights, crops.legend)
    tiles = TileSet(crops, recipe.overlaps, step.validation_sites, progress)
    source = step.pretrained or ARCHITECTURES[name].pretrained
    start = earlier or recipes.pretrained_start(source, name, progress.stage(0.01, 0.03))
    from ...models.recipes.training import TilePlan, fit_tiles

    plan = TilePlan(name, recipe, weights, step.steps, step.seed)
    state = _state(crops, start, (plan, step.validation_sites))
    return fit_tiles(tiles, start, plan, state, progress.stage(0.03, 0.98, "Training"))


def _state(crops: CropSource, start: Start | None, plan: object) -> Path:
    """Name the saved state after all that shapes the run, so that no other run takes it up."""
    weights = start and (fingerprint(start.weights) if start.card else start.weights.name)
    return state_file(f"{version()} {crops.identity} {crops.legend} {weights} {plan}", ".pt")


def _card(
    step: TrainingOptions,
    architecture: Architecture,
    recipe: TileRecipe | None,
    crops: CropSource,
    trained: Trained,
    earlier: ModelCard | None,
) -> ModelCard:
    first = crops.sites[0].imagery
    margin_px, multiple, window_px = architecture.margin_px, architecture.size_multiple, None
    if margin_px is None or (recipe and recipe.scales_each_tile):
        window_px = crops.side_px
        margin_px = multiple = window_px // 2
    pretrained = architecture.pretrained
    if step.pretrained:  # A folder appears by name only, as models get shared.
        pretrained = (
            Path(step.pretrained).name
            if Path(step.pretrained).expanduser().exists()
            else step.pretrained
        )
    return ModelCard(
        classes=crops.legend,
        bands=first.band_names,
        scaling=describe_scaling(first),
        resolution_m=crops.resolution_m,
        margin_px=margin_px,
        output_stride=architecture.output_stride,
        size_multiple=multiple,
        thresholds=trained.thresholds,
        window_px=window_px,
        min_area_m2=recipe.min_area_m2 if recipe else 0,
        origin={
            "habitrace": version(),
            "architecture": architecture.name,
            "network": trained.settings,
            "pretrained": earlier.origin.get("pretrained", pretrained) if earlier else pretrained,
            "imagery": [site.imagery.name for site in crops.sites],
            "steps": trained.history.checkpoints[-1].step,
            "seed": step.seed,
            "started_from": earlier and earlier.origin,
        }
        | {
            key: value
            for key, value in (earlier.origin if earlier else {}).items()
            if key == TRAINING_ID_KEY
        },
    )
