"""Merge the labels of all sources into classes, as CLASSES lists them."""

from collections.abc import Sequence

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import name_key
from ..survey.scores import parse_classes
from .records import CoverRecords, Label
from .scaling import EPSILON

OTHER = "Other"
_MAX_LISTED_LABELS = 60


def get_selected_keys(classes: str | None) -> set[str]:
    """Return the comparison keys of the labels that CLASSES lists."""
    return {name_key(label) for _, labels in parse_classes(classes) for label in labels}


def merge_labels(
    sources: Sequence[CoverRecords], classes: str | None, progress: Progress
) -> tuple[list[str], Array]:
    """Return the class names and the (photos, classes) cover of all `sources` in order.

    Each row sums to 1, or is NaN for a photo in which nothing could be scored.
    """
    labels = list(dict.fromkeys(label for source in sources for label in source.labels))
    class_of_key = _parse_selection(classes, labels)
    class_of_label = {label: _find_class(label, class_of_key) for label in labels}
    spellings: dict[str, str] = {}
    for class_name in filter(None, (*class_of_key.values(), *class_of_label.values(), OTHER)):
        spellings.setdefault(name_key(class_name), class_name)
    index_of_key = {key: index for index, key in enumerate(spellings)}

    blocks = []
    excluded: dict[str, None] = {}
    for source in sources:
        block = np.zeros((len(source.rows), len(spellings)))
        unassigned = 1 - source.fractions.sum(axis=1)
        block[:, index_of_key[name_key(OTHER)]] = np.where(unassigned < EPSILON, 0, unassigned)
        for label, fractions in zip(source.labels, source.fractions.T, strict=True):
            if (name := class_of_label[label]) is not None:
                block[:, index_of_key[name_key(name)]] += fractions
            elif (fractions > 0).any():
                excluded[label.name or "points with no label"] = None
        blocks.append(block)
    if excluded:
        progress.info(
            f"Not scorable, so left out of each photo's total: {', '.join(excluded)}. "
            "Naming one in CLASSES makes it a class."
        )
    cover = np.concatenate(blocks)
    sums = cover.sum(axis=1, keepdims=True)
    return list(spellings.values()), cover / np.where(sums > 0, sums, np.nan)


def _parse_selection(classes: str | None, labels: list[Label]) -> dict[str, str]:
    """Return the class name for the key of each label that CLASSES lists."""
    spellings = {
        name_key(text): text
        for label in reversed(labels)
        for text in (*label.aliases, label.name)
        if text
    }
    class_of_key: dict[str, str] = {}
    for name, members in parse_classes(classes):
        for member in members:
            if name_key(member) not in spellings:
                names = list(dict.fromkeys(label.name for label in labels if label.name))
                listing = ", ".join(names[:_MAX_LISTED_LABELS])
                raise UserError(
                    f"CLASSES: no cover table has a label or column '{member}'. "
                    f"There are: {listing}{', …' * (len(names) > _MAX_LISTED_LABELS)}."
                )
            if name_key(member) in class_of_key:
                raise UserError(f"CLASSES uses '{member}' twice.")
            class_of_key[name_key(member)] = name or spellings[name_key(members[0])]
    return class_of_key


def _find_class(label: Label, class_of_key: dict[str, str]) -> str | None:
    """Return the name of a label's class, or None if the label is not scorable."""
    if name := next((class_of_key[key] for key in label.keys if key in class_of_key), None):
        return name
    if label.is_unscorable:
        return None
    return OTHER if class_of_key else label.name
