"""Splitting examples so that every side has its share of every class."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...errors import UserError
from ..arrays import Array
from ..tiles.fields import TEST
from .examples import VALIDATION, Examples

_SINGLE_SPLIT = (0.2, 0.8)


def with_test_share(examples: Examples, share: float, rng: np.random.Generator) -> Examples:
    """Hold a share out for testing, unless the examples already say which are."""
    if not share or (examples.splits == TEST).any():
        return examples
    is_test = stratified(examples, (share, 1 - share), rng) == 0
    return replace(examples, splits=np.where(is_test, TEST, examples.splits))


def validation_folds(examples: Examples, count: int, rng: np.random.Generator) -> list[Array]:
    """Return a mask of each fold's validation rows. Given ones make the only fold."""
    if (examples.splits == VALIDATION).any():
        return [examples.splits == VALIDATION]
    sides = stratified(examples, _SINGLE_SPLIT if count == 1 else [1 / count] * count, rng)
    filled = np.unique(sides)
    if len(filled) < 2:
        raise UserError(
            "The training examples form a single group, so none can be held out for validation. "
            "Add more, or choose a finer GROUP_FIELD."
        )
    return [sides == side for side in filled[:count]]


def stratified(examples: Examples, shares: Sequence[float], rng: np.random.Generator) -> Array:
    """Return each example's side, by the iterative stratification of Sechidis et al. (2011).

    Within each stratum, groups are dealt out rarest class first, each to the side that
    most lacks that class.
    """
    _, first_row, group_of = np.unique(examples.groups, return_index=True, return_inverse=True)
    present = examples.targets >= 0.5
    # Having no class at all is a class to be shared out too.
    counts = np.zeros((len(first_row), present.shape[1] + 1))
    np.add.at(counts, group_of, np.column_stack([present, ~present.any(axis=1)]))
    sizes = np.bincount(group_of)
    room = np.array(shares) * len(examples)
    sides = np.full(len(counts), -1)
    for stratum in np.unique(examples.strata):
        waiting = rng.permutation(np.flatnonzero(examples.strata[first_row] == stratum))
        waiting = waiting[np.argsort(-sizes[waiting], kind="stable")]
        wanted = np.outer(shares, counts[waiting].sum(axis=0))
        while len(waiting):
            left = counts[waiting].sum(axis=0)
            rarest = np.where(left > 0, left, np.inf).argmin()
            for group in waiting[counts[waiting, rarest] > 0]:
                sides[group] = side = np.lexsort((room, wanted[:, rarest].round(6)))[-1]
                wanted[side] -= counts[group]
                room[side] -= sizes[group]
            waiting = waiting[sides[waiting] < 0]
    return sides[group_of]
