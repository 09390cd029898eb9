"""Which columns of a survey are class scores, and which classes the user made of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import Legend, name_key
from ..geo.vector import Features
from ..tables.numbers import describe_cell, numbers, try_numbers
from . import columns

# A column that is this nearly all scores is a class with typing errors, not something else.
_MOSTLY = 0.9
_ROUNDING = 1e-3
# A class that occurs exceeds these scores somewhere.
_PRESENT_SCORE = 0.5
_PRESENT_PERCENT = 20
_PERCENT_MAJORITY = 3


@dataclass(frozen=True)
class ClassChoice:
    """Classes, and for each id the score columns that it merges."""

    legend: Legend
    sources: dict[int, list[str]]
    # For the id of an umbrella class, its subclasses' ids and detection thresholds.
    subclasses: dict[int, dict[int, float]] = field(default_factory=dict)

    def only(self, ids: Sequence[int]) -> ClassChoice:
        """Keep some classes."""
        return replace(self, legend=self.legend.only(ids))

    def merge(self, scores: dict[str, Array]) -> Array:
        """Return (..., classes) scores: each class's highest column, or NaN where it has none.

        An umbrella class scores 0 wherever one of its subclasses is detected.
        """
        by_key = {name_key(name): values for name, values in scores.items()}
        absent = np.full_like(next(iter(scores.values())), np.nan, np.float32)
        merged = {
            class_id: np.fmax.reduce(
                [by_key.get(name_key(n), absent) for n in self.sources[class_id]]
            )
            for class_id in self.legend.ids
        }
        for umbrella_id in merged.keys() & self.subclasses.keys():
            limits = self.subclasses[umbrella_id].items()
            is_detected = np.any([merged[class_id] > limit for class_id, limit in limits], axis=0)
            merged[umbrella_id] = merged[umbrella_id] * ~is_detected
        return np.stack(list(merged.values()), -1).astype(np.float32)


def score_columns(
    table: Features, classes: str | None, not_classes: Sequence[str], progress: Progress
) -> dict[str, Array]:
    """Return the columns that hold scores, in the table's order, from 0 to 1."""
    named = {name_key(column) for _, sources in parse_classes(classes) for column in sources}
    excluded = {name_key(name) for name in (*not_classes, *columns.metadata(table))}
    fractions, percentages, covariates = {}, {}, []
    for name in table.fields:
        is_named = name_key(name) in named
        if not is_named and name_key(name) in excluded:
            continue
        values, unreadable = try_numbers(table, name)
        # One mistyped cell must stop the run, and not make a class vanish, however few the rows.
        values = values[~np.isnan(values) | (unreadable & (unreadable.sum() > 1 or is_named))]
        if not len(values):
            continue
        if np.mean((values >= -_ROUNDING) & (values <= 1 + _ROUNDING)) >= _MOSTLY:
            fractions[name] = values
        elif np.mean((values >= 0) & (values <= 100)) >= _MOSTLY:
            if is_named or not columns.is_covariate(name):
                percentages[name] = values
            else:
                covariates.append(name)
        elif is_named:
            fractions[name] = values
    in_percent = _is_in_percent(table, fractions, percentages, named)
    if in_percent:
        progress.info(f"{table.name}: the scores run to 100, so they are read as percentages.")
    chosen = {*fractions, *(n for n in percentages if in_percent or name_key(n) in named)}
    if ignored := [name for name in percentages if name not in chosen]:
        progress.warn(f"{table.name}: not scores from 0 to 1, so ignored: {', '.join(ignored)}.")
    if in_percent and covariates:
        progress.warn(
            f"{table.name}: named like environmental variables, so ignored: "
            f"{', '.join(covariates)}. Naming one in CLASSES makes it a class."
        )
    if not chosen:
        raise UserError(
            f"{table.name} has no class scores: columns of numbers from 0 to 1. "
            f"Its columns are: {', '.join(table.fields)}."
        )
    if others := [name for name in table.fields if name not in chosen]:
        progress.info(f"{table.name}: these columns are not classes: {', '.join(others)}.")
    full = 100 if in_percent else 1
    return {name: _scores(table, name, full) for name in table.fields if name in chosen}


def _is_in_percent(
    table: Features, fractions: dict[str, Array], percentages: dict[str, Array], named: set[str]
) -> bool:
    """Tell whether the scores run to 100, from the columns within 0 to 1 and within 0 to 100."""
    # In a table of percentages, only absent classes stay under 1.
    unit_names = [n for n, values in fractions.items() if np.any(values > _PRESENT_SCORE)]
    percent_names = [n for n, values in percentages.items() if np.any(values > _PRESENT_PERCENT)]
    if len(unit_names) < 2:
        return len(percent_names if unit_names else percentages) > 1
    if len(percent_names) <= len(unit_names):
        return False
    named_unit, named_percent = (
        sum(name_key(name) in named for name in names) for names in (unit_names, percent_names)
    )
    if named_unit or named_percent:
        return named_percent > named_unit
    # Scores from 0 to 1 detect some class in most frames. The noise of absent classes does not.
    detection_rate = sum(np.mean(fractions[name] > _PRESENT_SCORE) for name in unit_names)
    if len(percent_names) > _PERCENT_MAJORITY * len(unit_names) and detection_rate < 0.5:
        return True
    raise UserError(
        f"{table.name} has columns from 0 to 1 ({', '.join(unit_names)}) and from 0 to 100 "
        f"({', '.join(percent_names)}), and either could be the scores. Name them with CLASSES."
    )


def choose_classes(available: Legend, classes: str | None) -> ClassChoice:
    """Apply the user's list of classes. Each keeps the id of its first column."""
    if not classes:
        return ClassChoice(available, {habitat.id: [habitat.name] for habitat in available})
    names: dict[int, str] = {}
    sources: dict[int, list[str]] = {}
    for name, wanted in parse_classes(classes):
        found = []
        for column in wanted:
            if (habitat := available.find(column)) is None:
                raise UserError(
                    f"CLASSES: there is no score column '{column}'. "
                    f"There are: {', '.join(available.names)}."
                )
            if any(habitat.name in used for used in sources.values()):
                raise UserError(f"CLASSES uses the column '{column}' twice.")
            found.append(habitat)
        name = name or found[0].name
        if name_key(name) in map(name_key, names.values()):
            raise UserError(f"CLASSES has two classes called '{name}'. Merge them with +.")
        class_id = min(habitat.id for habitat in found)
        names[class_id], sources[class_id] = name, [habitat.name for habitat in found]
    return ClassChoice(Legend.of(names), sources)


def parse_classes(classes: str | None) -> list[tuple[str, list[str]]]:
    """Split `Sand, Coral = A + B` into new names, empty where none is given, and columns."""
    entries = []
    for entry in re.split(r"[,;\n]", classes or ""):
        name, _, merged = entry.rpartition("=")
        if entry.strip():
            entries.append((name.strip(), [column.strip() for column in merged.split("+")]))
    return entries


def _scores(table: Features, column: str, full: int) -> Array:
    values = numbers(table, column) / full
    wrong = (values < -_ROUNDING) | (values > 1 + _ROUNDING)
    if wrong.any():
        row = int(wrong.argmax())
        raise UserError(
            f"{describe_cell(table, column, row)}, "
            f"but scores run from 0 to {full}. Correct it, or empty the cell."
        )
    return values.clip(0, 1).astype(np.float32)
