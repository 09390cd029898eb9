"""Random forests: choosing their settings, growing them and scoring them."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import sklearn
from sklearn.tree import DecisionTreeClassifier

from ...progress import Progress
from ..arrays import Array
from ..parallel import CORES, in_order
from ..results.metrics import Confusion
from .examples import FOLDS, Examples

# Under this many rows a tree is all overhead, which threads only make worse.
_FEWEST_ROWS_FOR_THREADS = 2000


class Settings(NamedTuple):
    """One forest's. Its trees take turns to go without each set of features in `hidden`.

    Each tree draws as many rows as there are, up to `most_rows`. A row's chance is its weight,
    divided by its class's share to the power of `balance`.
    """

    min_samples_leaf: int
    max_features: int
    n_estimators: int
    hidden: tuple[tuple[int, ...], ...]
    balance: float
    most_rows: int


class Search(NamedTuple):
    """The settings to try, and the most rows to try them on."""

    min_samples_leaf: Sequence[int]
    max_features: Sequence[int]
    n_estimators: Sequence[int]
    most_rows: int


class Forest:
    """scikit-learn's trees on bootstrap samples, grown one by one so that progress shows.

    `fill` stands in for missing features. Channels are positions among `ids`.
    """

    def __init__(
        self, examples: Examples, ids: Sequence[int], settings: Settings, seed: int, told: Progress
    ) -> None:
        self.ids, self.settings = np.array(ids), settings
        known = np.ma.masked_invalid(examples.features)
        self.fill = known.mean(axis=0, dtype=float).filled(0).astype(np.float32)
        features = self.inputs(examples.features)
        channels = np.searchsorted(ids, examples.ids)
        shares = np.bincount(channels, examples.weights)[channels]
        chances = np.cumsum(examples.weights / shares**settings.balance)

        def grow(number: int) -> Any:
            rng = np.random.default_rng([seed, number])
            # Weights would hardly matter to a tree that is grown until its leaves are pure.
            draws = np.sort(rng.random(min(examples.size, settings.most_rows)))
            drawn = np.searchsorted(chances, draws * chances[-1])
            rows, counts = np.unique(drawn, return_counts=True)
            shown = features[rows]
            shown[:, list(settings.hidden[number % len(settings.hidden)])] = 0
            tree = DecisionTreeClassifier(
                min_samples_leaf=settings.min_samples_leaf,
                max_features=min(settings.max_features, features.shape[1]),
                random_state=rng.integers(2**31),
            )
            with sklearn.config_context(skip_parameter_validation=True):
                return tree.fit(shown, channels[rows], counts, check_input=False)

        numbers = told.track(range(settings.n_estimators))
        is_large = examples.size >= _FEWEST_ROWS_FOR_THREADS
        self.trees = list(in_order(grow, numbers, CORES) if is_large else map(grow, numbers))

    def inputs(self, features: Array) -> Array:
        """Return features as the trees take them, with nothing missing."""
        return np.ascontiguousarray(np.where(np.isnan(features), self.fill, features), np.float32)

    def growing_votes(self, features: Array) -> Iterator[Array]:
        """Yield the (n, classes) sums of one tree's probabilities, of two, and so on."""
        inputs, votes = self.inputs(features), np.zeros((len(features), len(self.ids)))
        for tree in self.trees:
            votes[:, tree.classes_] += tree.tree_.predict(inputs)
            yield votes


def held_out(
    examples: Examples,
    ids: Sequence[int],
    settings: Settings,
    tests: Sequence[Array],
    seed: int,
    sizes: Sequence[int] = (),
) -> list[list[Confusion]]:
    """For each mask of test rows, train on the others, and score forests of some `sizes`."""
    sizes, scores = sizes or [settings.n_estimators], []
    settings = settings._replace(n_estimators=max(sizes))
    for is_tested in tests:
        tested = examples.take(is_tested)
        forest = Forest(examples.take(~is_tested), ids, settings, seed, Progress())
        truth = np.searchsorted(ids, tested.ids)
        scores.append(
            [
                Confusion.count(truth, votes.argmax(axis=1), len(ids))
                for size, votes in enumerate(forest.growing_votes(tested.features), 1)
                if size in sizes
            ]
        )
    return scores


def each_fold(folds: Array) -> list[Array]:
    """Return a mask for each fold that has some of the rows, and not all."""
    masks = (folds == fold for fold in range(FOLDS))
    return [mask for mask in masks if 0 < mask.sum() < len(mask)]


def pooled(scores: Sequence[Confusion]) -> Confusion:
    """Add up the folds' counts."""
    return Confusion(np.sum([own.counts for own in scores], axis=0))


def best_settings(
    examples: Examples,
    ids: Sequence[int],
    candidates: Sequence[Settings],
    sizes: Sequence[int],
    folds: Array,
    figure: str,
    seed: int,
    progress: Progress,
) -> Settings:
    """Return the candidate and size with the best cross-validated figure.

    A small forest is the start of a larger one, so each candidate is grown only once.
    """
    merits = {}
    for settings in progress.track(candidates):
        scores = held_out(examples, ids, settings, each_fold(folds), seed, sizes)
        for size, own in zip(sizes, zip(*scores, strict=True), strict=True):
            merits[settings._replace(n_estimators=size)] = pooled(own).overall()[figure]
    return max(merits, key=lambda settings: merits[settings])


def varied(start: Settings, search: Search, features: int) -> list[Settings]:
    """Return each combination of a search's leaf sizes and numbers of features."""
    counts = sorted({min(count, features) for count in search.max_features})
    return [
        start._replace(min_samples_leaf=leaf, max_features=count)
        for leaf, count in product(search.min_samples_leaf, counts)
    ]
