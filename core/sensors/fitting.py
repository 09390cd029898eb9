"""Tune, score and grow one of the three forests, by our method or by the paper's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..results.metrics import Confusion
from .examples import Examples, block_folds, block_side_m, random_folds
from .features import feature_names
from .forests import Forest, Search, Settings, best_settings, each_fold, held_out, pooled, varied

_EVERY_ROW = 2**31
SEARCHES = {
    "quick": Search((1, 3, 10), (4, 8), (12,), 4000),
    "full": Search((1, 2, 3, 4, 5, 7, 10), (1, 2, 3, 4), (100, 200, 300, 500), _EVERY_ROW),
}
_QUICK_TREES, _QUICK_SCORING_TREES, _QUICK_ROWS_PER_TREE = 64, 16, 10_000
_BALANCE = 0.5
_CURVE_SHARES = np.linspace(0.05, 0.9, 25)
_CURVE_TREES = 12


@dataclass(frozen=True)
class Method:
    """The user's choices. `block_size_m` is None for twice the largest radius."""

    method: str
    search: str
    block_size_m: float | None
    seed: int

    @property
    def is_papers(self) -> bool:
        """Whether to do as the paper does."""
        return self.method == "paper"


class Habits(NamedTuple):
    """How our method departs from the paper's for one forest. See `Settings`.

    Wide radii can learn places by heart. So in a forest that `varies_radii`, some trees see only
    the smallest radius, as many the smallest two, and so on.
    """

    balance: float = 0
    varies_radii: bool = False


def habits_of(role: str, is_taught_by_forest: bool) -> Habits:
    """Return those of the TEACHER, the STUDENT or the DIRECT model."""
    # A teaching forest has favoured the rare classes already.
    is_balanced = role != "STUDENT" or not is_taught_by_forest
    return Habits(_BALANCE * is_balanced, varies_radii=role != "TEACHER")


class Fitted(NamedTuple):
    """A forest on all its examples, and how forests like it did on rows held out.

    `folds` are the examples' by block. `by_random_folds` are the five of the paper's training
    part, and `by_random_split` its test part.
    """

    forest: Forest
    radii_m: Sequence[float]
    examples: Examples
    folds: Array
    block_m: float
    by_blocks: Confusion
    by_random_folds: list[Confusion]
    by_random_split: Confusion

    def random_fold_accuracy(self) -> tuple[float, float]:
        """Return the mean over the paper's five folds, and its standard deviation."""
        scores = [own.overall()["accuracy"] for own in self.by_random_folds]
        return float(np.mean(scores)), float(np.std(scores))


class CurvePoint(NamedTuple):
    """The accuracy with a number of points: cross-validated on them, and on all the others."""

    points: int
    mean: float
    deviation: float
    test: float


def fit(
    examples: Examples,
    ids: Sequence[int],
    bands: Sequence[str],
    radii_m: Sequence[float],
    wanted_block_m: float,
    habits: Habits,
    method: Method,
    progress: Progress,
) -> Fitted:
    """The features are those of some bands and radii. Blocks are `wanted_block_m` by default."""
    rng, seed = np.random.default_rng(method.seed), method.seed
    block_m = block_side_m(examples.places_m, method.block_size_m or wanted_block_m)
    folds = block_folds(examples.places_m, block_m, rng)
    if not each_fold(folds):
        raise UserError(
            "All the points lie on one spot. Check their coordinates' columns and digits."
        )
    is_tested = random_folds(examples.ids, rng) == 0
    most_rows = _QUICK_ROWS_PER_TREE if method.search == "quick" else _EVERY_ROW
    habits = Habits() if method.is_papers else habits
    counts = range(1, len(radii_m) + 1) if habits.varies_radii else [len(radii_m)]
    hidden = tuple(_wider_columns(bands, radii_m, count) for count in counts)
    start = Settings(1, 1, 0, hidden, habits.balance, most_rows)
    settings = _tuned(examples, ids, start, folds, is_tested, method, progress.stage(0, 0.4))
    scoring = settings
    if method.search == "quick":
        settings = settings._replace(n_estimators=_QUICK_TREES)
        scoring = settings._replace(n_estimators=_QUICK_SCORING_TREES)
    training = examples.take(~is_tested)
    trials = [
        (examples, each_fold(folds)),
        (training, each_fold(random_folds(training.ids, rng))),
        (examples, [is_tested]),
    ]
    by_blocks, by_folds, (by_split,) = (
        [score for (score,) in held_out(own, ids, scoring, tests, seed)]
        for own, tests in progress.stage(0.4, 0.85).track(trials)
    )
    final = training if method.is_papers else examples
    forest = Forest(final, ids, settings, seed, progress.stage(0.85, 1))
    return Fitted(
        forest,
        radii_m,
        examples,
        folds,
        block_m,
        pooled(by_blocks),
        by_folds,
        by_split,
    )


def learning_curve(fitted: Fitted, method: Method, progress: Progress) -> list[CurvePoint]:
    """Score forests on ever more of the points, split at random as in the paper."""
    examples, ids, settings = fitted.examples, fitted.forest.ids.tolist(), fitted.forest.settings
    rng, curve = np.random.default_rng(method.seed), []
    if method.search == "quick":
        examples = examples.thinned(SEARCHES["quick"].most_rows, rng)
        settings = settings._replace(n_estimators=_CURVE_TREES)
    counts = {max(round(share * examples.size), len(ids)) for share in _CURVE_SHARES}
    for count in progress.track(sorted(counts - set(range(examples.size, max(counts) + 1)))):
        # Each class is spread evenly along this order, so any start of it is stratified.
        order = np.empty(examples.size)
        for own in (examples.ids == class_id for class_id in ids):
            order[own] = (rng.permutation(own.sum()) + rng.random()) / max(own.sum(), 1)
        is_tested = np.argsort(np.argsort(order)) >= count
        training = examples.take(~is_tested)
        tests = each_fold(random_folds(training.ids, rng))
        *folds, test = (
            score.overall()["accuracy"]
            for own, masks in ((training, tests), (examples, [is_tested]))
            for (score,) in held_out(own, ids, settings, masks, method.seed)
        )
        curve.append(CurvePoint(count, float(np.mean(folds)), float(np.std(folds)), test))
    return curve


def _tuned(
    examples: Examples,
    ids: Sequence[int],
    start: Settings,
    folds: Array,
    is_tested: Array,
    method: Method,
    progress: Progress,
) -> Settings:
    search, rng = SEARCHES[method.search], np.random.default_rng(method.seed)
    rows = rng.permutation(np.flatnonzero(~is_tested) if method.is_papers else examples.size)
    rows = rows[rng.random(len(rows)) * examples.weights.max() <= examples.weights[rows]]
    sample, folds = examples.take(rows[: search.most_rows]), folds[rows[: search.most_rows]]
    figure = "mean_iou"
    if method.is_papers:
        figure, folds = "accuracy", random_folds(sample.ids, rng)
    candidates, sizes = varied(start, search, sample.features.shape[1]), search.n_estimators
    return best_settings(sample, ids, candidates, sizes, folds, figure, method.seed, progress)


def _wider_columns(bands: Sequence[str], radii_m: Sequence[float], count: int) -> tuple[int, ...]:
    """Return where the features lie of all but the first few radii."""
    every, kept = (len(feature_names([""], own)) for own in (radii_m, radii_m[:count]))
    return tuple(band * every + n for band in range(len(bands)) for n in range(kept, every))
