"""From labelled pictures to a saved classifier, and how well it does."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from ...core.arrays import Array
from ...core.classes import Legend
from ...core.classification.assessment import Assessment, assess, cross_fitted_thresholds
from ...core.classification.examples import SINGLE_LABEL, Examples
from ...core.classification.pictures import Tile
from ...core.classification.sizing import example_resolution_m
from ...core.classification.splits import validation_folds, with_test_share
from ...core.classification.thresholds import best_thresholds
from ...core.classification.view import View
from ...core.tiles.fields import TEST
from ...progress import Progress
from ..card import describe_scaling
from .features import picture_features, token_features
from .fitting import Lesson, fit_heads, fit_patch_head
from .heads import Heads
from .library import NETWORK
from .runtime import Network
from .saving import classifier_card, save_with_heads

_USUAL_FOLDS = 5
_MOST_COPIES, _COPIES_IN_ALL = 4, 1500


@dataclass(frozen=True)
class ClassifierSettings:
    """How a classifier is trained; None means: work it out."""

    backbone: str
    head: str
    fine_tune: bool
    epochs: int
    augmentation: str
    augmented_copies: int | None
    balance: bool
    folds: int | None
    test_share: float
    seed: int
    precision: str


class Trained(NamedTuple):
    """What a report says of a classifier. The last assessment is the one to quote."""

    legend: Legend
    task: str
    counts: Array
    thresholds: dict[str, float]
    assessments: list[Assessment]


class Places(NamedTuple):
    """The stored backbone's folder, the cache of features, and the classifier's file."""

    backbone: Path
    cache: Path
    output: Path


class _Fitted(NamedTuple):
    """A backbone and its head, and each training example's scores from a fold that left it out."""

    backbone: Network
    head: nn.Module
    scores: Array


def train_classifier(
    examples: Examples, view: View, settings: ClassifierSettings, places: Places, progress: Progress
) -> Trained:
    """Train, validate and save."""
    rng = np.random.default_rng(settings.seed)
    torch.manual_seed(settings.seed)
    ends = (0.1, 0.12, 0.9) if settings.fine_tune else (0.6, 0.7, 0.7)
    frozen = Network(places.backbone / NETWORK, settings.precision, places.cache)
    level = settings.augmentation
    copies = count_augmented_copies(level, settings.augmented_copies, len(examples))
    looking = progress.stage(0, ends[0], "Computing features")
    readable, features = picture_features(frozen, examples, view, level, copies, looking)
    examples = with_test_share(examples.take(readable), settings.test_share, rng)
    examples.check(progress)
    is_test, task, legend = examples.splits == TEST, examples.task, examples.legend
    training, test = examples.take(~is_test), examples.take(is_test)
    progress.info(f"{len(training):,} {task} examples to learn from, and {len(test):,} to test on.")
    count = settings.folds or (1 if settings.fine_tune else _USUAL_FOLDS)
    folds = validation_folds(training, count, rng)
    weights = training.weights(settings.balance)
    lesson = Lesson.of(features[~is_test], training.targets, weights, task)
    fitting = progress.stage(ends[0], ends[1], "Fitting the head")
    fold_heads, head = fit_heads(settings.head, lesson, folds, fitting)

    with tempfile.TemporaryDirectory(dir=places.output.parent) as scratch:
        if settings.fine_tune:
            from .finetuning import FineTuning  # Only this needs transformers, which loads slowly.

            tuning = FineTuning(places.backbone, training, lesson, view, level, settings.epochs)
            tuned = Network(Path(scratch, NETWORK), settings.precision, Path(scratch))
            stage = progress.stage(ends[1], ends[2], "Fine-tuning")
            fitted = _Fitted(tuned, *tuning.best_of(fold_heads, folds, tuned.path, stage))
        else:
            fitted = _Fitted(frozen, head, _held_out_scores(lesson, fold_heads, folds))
        limits, assessments = _assessed(fitted, training, folds, test, view)
        patch_head = None
        if task == SINGLE_LABEL:
            learning = progress.stage(ends[2], 0.98, "Learning to classify patches")
            tokens = token_features(fitted.backbone, training, view, level, learning)
            patch_head = fit_patch_head(*tokens, len(legend))
        backbone = fitted.backbone.path.read_bytes()
    thresholds = dict(zip(legend.names, limits.tolist(), strict=True))
    origin, resolution_m = _origin(settings, len(training)), example_resolution_m(examples, view)
    card = classifier_card(legend, task, view, True, thresholds, origin, resolution_m)
    first = examples.sources[0]
    if isinstance(first, Tile) and first.colours.imagery.band_ranges:
        card = replace(card, scaling=describe_scaling(first.colours.imagery))
    save_with_heads(places.output, backbone, Heads(fitted.head, patch_head, task), card)
    return Trained(legend, task, (examples.targets >= 0.5).sum(axis=0), thresholds, assessments)


def count_augmented_copies(level: str, requested_count: int | None, example_count: int) -> int:
    """Return the number of augmented copies of each example. The default is at least 1."""
    if level == "none":
        return 0
    if requested_count is not None:
        return requested_count
    return min(max(round(_COPIES_IN_ALL / example_count), 1), _MOST_COPIES)


def _held_out_scores(lesson: Lesson, heads: list[nn.Module], folds: list[Array]) -> Array:
    scores = np.full(lesson.targets.shape, np.nan)
    for head, fold in zip(heads, folds, strict=True):
        scores[fold] = lesson.take(fold).scores(head)
    return scores


def _assessed(
    fitted: _Fitted, training: Examples, folds: list[Array], test: Examples, view: View
) -> tuple[Array, list[Assessment]]:
    """Return thresholds from the validation folds, and the figures of those and of any test."""
    rows = np.any(folds, axis=0)
    targets, scores, task = training.targets[rows], fitted.scores[rows], training.task
    title = f"Cross-validation, {len(folds)} folds" if len(folds) > 1 else "Validation"
    unseen_limits = cross_fitted_thresholds(training.targets, fitted.scores, folds)
    assessments = [assess(title, targets, scores, unseen_limits, task)]
    limits = best_thresholds(targets, scores)
    if len(test):
        _, features = picture_features(fitted.backbone, test, view, "none", 0, Progress())
        scores = Lesson.of(features, test.targets, np.ones(len(test)), task).scores(fitted.head)
        assessments.append(assess("Test", test.targets, scores, limits, task))
    return limits, assessments


def _origin(settings: ClassifierSettings, count: int) -> dict[str, object]:
    backbone = Path(settings.backbone)
    return {
        "architecture": f"dinov2-{settings.head}",
        "pretrained": backbone.name if backbone.exists() else settings.backbone,
        "fine_tuned": settings.fine_tune,
        "examples": count,
        "seed": settings.seed,
    }
