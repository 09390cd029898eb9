"""Labelled pictures to train a classifier on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import MAX_CLASS_ID, Legend, name_key, unnamed
from ..tiles.fields import TEST, TRAIN
from .pictures import Source

SINGLE_LABEL, MULTI_LABEL, SOFT_LABEL = "single-label", "multi-label", "soft-label"
VALIDATION = "validation"
MAX_EXAMPLES = 500_000
MAX_CLASSES = 1000
_SPLIT_WORDS = {"train": TRAIN, "training": TRAIN, "test": TEST, "testing": TEST}
_SPLIT_WORDS |= dict.fromkeys(("val", "valid", "validation"), VALIDATION)
_FEW_EXAMPLES = 5


@dataclass(frozen=True)
class Examples:
    """Pictures with (n, classes) targets from 0 to 1, which are NaN where unknown.

    Pictures of one group stay on one side of every split, and each side gets its share
    of each stratum.
    """

    sources: Sequence[Source]
    legend: Legend
    targets: Array
    task: str
    splits: Array
    groups: Array
    strata: Array

    def __len__(self) -> int:
        return len(self.sources)

    def take(self, rows: Array) -> Examples:
        """Keep the rows that a mask marks."""
        arrays = ("targets", "splits", "groups", "strata")
        sources = [self.sources[row] for row in np.flatnonzero(rows).tolist()]
        return replace(self, sources=sources, **{n: getattr(self, n)[rows] for n in arrays})

    def weights(self, balance: bool) -> Array:
        """Return how much each picture counts. Balancing would bias soft labels."""
        if not balance or self.task == SOFT_LABEL:
            return np.ones(len(self), np.float32)
        present = self.targets == 1
        rarest = np.where(present, present.sum(axis=0), len(self)).min(axis=1)
        # With several labels, lifting a rare class lifts the common ones beside it too.
        weights = rarest ** (-1.0 if self.task == SINGLE_LABEL else -0.5)
        return (weights / weights.mean()).astype(np.float32)

    def check(self, progress: Progress) -> None:
        """Refuse examples that cannot be learnt from."""
        if len(self) > MAX_EXAMPLES:
            raise UserError(f"There are {len(self):,} examples; the limit is {MAX_EXAMPLES:,}.")
        trained = self.targets[self.splits == TRAIN]
        if not len(trained):
            raise UserError("No readable example is left to train on, outside the held-out ones.")
        counts = dict(zip(self.legend.names, (trained > 0).sum(axis=0), strict=True))
        absent = ", ".join(name for name, count in counts.items() if not count)
        if absent and self.task == SINGLE_LABEL:
            raise UserError(
                f"There is no readable training photo of {absent}. Add some, and check that "
                f"class names are spelt alike everywhere. The classes are: {', '.join(counts)}."
            )
        if few := [name for name, count in counts.items() if count < _FEW_EXAMPLES]:
            progress.warn(f"Under {_FEW_EXAMPLES} examples, too few to rely on: {', '.join(few)}.")


def task_of(targets: Array) -> str:
    """Tell whether each picture has one class, several, or a probability for each."""
    if not np.isin(np.nan_to_num(targets), (0, 1)).all():
        return SOFT_LABEL
    has_one = targets.shape[1] > 1 and (targets.sum(axis=1) == 1).all()
    return SINGLE_LABEL if has_one else MULTI_LABEL


def split_named(word: str) -> str | None:
    """Return the split that a word such as Val stands for."""
    return _SPLIT_WORDS.get(word.strip().lower())


def named_targets(labels: Sequence[Iterable[str]]) -> tuple[Legend, Array]:
    """Turn each picture's class names into a legend, in sorted order, and targets."""
    spellings = {name_key(name): name for names in reversed(labels) for name in names}
    if len(spellings) > MAX_CLASSES:
        raise UserError(f"There are {len(spellings):,} classes; the limit is {MAX_CLASSES:,}.")
    if all(key.isdecimal() and key[0] != "0" for key in spellings):
        legend, ids = Legend.from_codes({int(key): unnamed(int(key)) for key in spellings})
        if len(legend) <= MAX_CLASS_ID:  # Pseudo-labels are byte rasters.
            legend, moved = legend.to_byte_ids()
            ids = {code: moved[class_id] for code, class_id in ids.items()}
        keys = sorted(spellings, key=lambda key: ids[int(key)])
    else:
        keys = sorted(spellings)
        legend = Legend.of({number: spellings[key] for number, key in enumerate(keys, 1)})
    column_of = {key: column for column, key in enumerate(keys)}
    targets = np.zeros((len(labels), len(keys)), np.float32)
    for row, names in enumerate(labels):
        targets[row, [column_of[name_key(name)] for name in names]] = 1
    return legend, targets
