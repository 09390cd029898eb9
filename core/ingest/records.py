"""The cover of one source, per photo and label, before labels are merged into classes."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..classes import name_key
from ..geo.vector import Features
from ..tables.headers import split_words

_UNSCORABLE_WORDS = {
    "shadow", "shadows", "shad", "tape", "wand", "tws", "frame", "framer", "quadrat", "hardware",
    "equipment", "exclude", "excluded", "unclear", "unc", "unk", "unknown", "unidentified",
    "unidentifiable", "indeterminate", "unscorable", "unscoreable", "unscored", "unlabelled",
    "unlabeled", "blurry", "blurred",
}  # fmt: skip
_FILLER_WORDS = {"area", "point", "points", "transect", "and", "or"}
_UNSCORABLE_KEYS = {"", "notscorable", "notscoreable", "notscored", "nodata", "offtransect"}


@dataclass(frozen=True)
class Label:
    """A label's `name`, and the `aliases` by which CLASSES can select it, most specific first."""

    name: str
    aliases: tuple[str, ...] = ()

    @property
    def keys(self) -> list[str]:
        """The comparison keys of the name and the aliases."""
        return [name_key(text) for text in (self.name, *self.aliases)]

    @property
    def is_unscorable(self) -> bool:
        """Whether the label marks ground that could not be scored. `Unknown coral` does not."""
        words = set(split_words(self.name)) - _FILLER_WORDS
        return name_key(self.name) in _UNSCORABLE_KEYS or bool(words and words <= _UNSCORABLE_WORDS)


@dataclass(frozen=True)
class CoverRecords:
    """A row per photo or quadrat of one table.

    `rows` indexes each photo's first row in `table`. `fractions` is (photos, labels), and NaN
    for a photo with no observation. What a row lacks to sum to 1 is unassigned cover.
    `position_rows` indexes the rows that hold the positions, if these are not `rows`.
    """

    table: Features
    rows: Array
    labels: list[Label]
    fractions: Array
    position_rows: Array | None = None


def factorize(*columns: Array) -> tuple[Array, Array]:
    """Group equal rows of `columns` in linear time, in order of first appearance.

    Return each row's group index, and each group's first row.
    """
    indices: dict[object, int] = {}
    keys = zip(*(column.tolist() for column in columns), strict=True)
    groups = np.fromiter((indices.setdefault(key, len(indices)) for key in keys), np.int64)
    return groups, np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))
