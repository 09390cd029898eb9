"""Read a wide cover table: a row per quadrat and a column per class."""

from collections import Counter

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import name_key
from ..geo.vector import Features
from . import schema
from .records import Label
from .scaling import (
    MIN_ROWS_FOR_INFERENCE,
    Amounts,
    find_complete_rows,
    find_percent_signs,
    get_rounding_step,
    read_amounts,
)
from .schema import Quantity, parse_header
from .subtotals import find_subtotals

_OUT_OF_RANGE_SHARE = 0.9
_MAX_CODE_LENGTH = 4


def find_candidates(table: Features, selected_keys: set[str]) -> dict[str, Array]:
    """Return the numeric columns that may hold cover. `selected_keys` come from CLASSES."""
    names = list(table.fields)
    excluded = schema.find_non_classes(table)
    if len(prefix := schema.find_columns(table, "coralnet_prefix")) > 1:
        # CoralNet's label codes follow its fixed columns, and may be anything, such as SD.
        first_class = max(map(names.index, prefix)) + 1
        excluded = {name for name in excluded if len(name) > _MAX_CODE_LENGTH}
        excluded.update(names[:first_class], schema.find_position_columns(table))
    kept = [name for name in names if name not in excluded or name_key(name) in selected_keys]
    candidates = schema.find_numeric_columns(table, kept)
    if len(candidates) > 1:
        totals = schema.find_columns(table, "row_total")
        candidates = {
            name: values
            for name, values in candidates.items()
            if name not in totals or name_key(name) in selected_keys
        }
    return candidates


def read_wide(table: Features, selected_keys: set[str], progress: Progress) -> Amounts | None:
    """Return the amounts of a wide table, or None if it has no cover column."""
    candidates = find_candidates(table, selected_keys)
    if not candidates:
        return None
    selected = _find_selected(candidates, selected_keys)
    columns = _choose_quantity(table, candidates, selected)
    # Columns that CLASSES does not list only set the scale, so they need not be valid.
    columns = {n: v for n, v in columns.items() if not selected or n in selected or _is_cover(v)}
    if not _is_complete(columns):
        columns = _drop_out_of_range(table, columns, selected, progress)
    subtotals = find_subtotals(columns, by_name_only=_is_complete(columns))
    columns = {n: v for n, v in columns.items() if n in selected or n not in subtotals}
    if not _is_complete(columns):
        columns |= _find_completing_column(table, columns)
    names = [name for name in table.fields if name in columns]
    if others := [name for name in table.fields if name not in columns]:
        progress.info(f"{table.name}: these columns are not classes: {', '.join(others)}.")
    values = np.stack(
        [columns[n] if selected and n not in selected else read_amounts(table, n) for n in names], 1
    )
    rows = np.arange(len(table))
    return Amounts(
        table,
        rows,
        np.broadcast_to(rows[:, None], values.shape),
        names,
        _create_labels(names),
        values,
        np.stack([find_percent_signs(table, name) for name in names], 1),
        _read_totals(table, names, np.nansum(values, axis=1)),
    )


def _find_selected(candidates: dict[str, Array], selected_keys: set[str]) -> list[str]:
    """Return the columns that CLASSES names, in full or else by their class name."""
    remaining_keys = selected_keys - set(map(name_key, candidates))
    return [
        name
        for name in candidates
        if name_key(name) in selected_keys or name_key(parse_header(name)[1]) in remaining_keys
    ]


def _choose_quantity(
    table: Features, candidates: dict[str, Array], selected: list[str]
) -> dict[str, Array]:
    """Return the candidates that hold one quantity, or raise if the choice is ambiguous."""
    quantity_of = {name: parse_header(name)[0] for name in candidates}
    quantities = {quantity_of[name] for name in selected or candidates}
    if len(set(quantity_of.values()) - {Quantity.UNSTATED}) <= 1 and _is_complete(candidates):
        return candidates
    if len(quantities - {Quantity.UNSTATED} if selected else quantities) <= 1:
        return {
            name: values
            for name, values in candidates.items()
            if quantity_of[name] in quantities or Label(name).is_unscorable
        }
    scorable = [name for name in candidates if not Label(name).is_unscorable]
    if not selected and len({quantity_of[name] for name in scorable}) == 1:
        return candidates
    groups = {q: [name for name in candidates if quantity_of[name] == q] for q in Quantity}
    listing = "; ".join(f"{q}: {', '.join(names)}" for q, names in groups.items() if names)
    example = next(names for names in groups.values() if names)[:2]
    raise UserError(
        f"{table.name} has several kinds of column that could be cover ({listing}). "
        f"Name columns of one kind with CLASSES, as in CLASSES={', '.join(example)}."
    )


def _is_cover(values: Array) -> bool:
    return not (values < 0).any()


def _is_complete(columns: dict[str, Array]) -> bool:
    """Tell whether every non-empty row sums to 1, to 100 or to one number of points."""
    values = np.nan_to_num(np.stack(list(columns.values()), 1))
    values = values[values.any(axis=1)]
    if len(columns) < 2 or not len(values):
        return False
    if len(values) >= MIN_ROWS_FOR_INFERENCE and not np.ptp(values.sum(axis=1)):
        return True
    return any(find_complete_rows(values, whole).all() for whole in (1, 100))


def _drop_out_of_range(
    table: Features, columns: dict[str, Array], selected: list[str], progress: Progress
) -> dict[str, Array]:
    """Drop the columns of no stated unit that lie outside 0 to 100 in nearly every row."""
    if len(table) < MIN_ROWS_FOR_INFERENCE or schema.find_columns(table, "point_total"):
        return columns
    dropped = [
        name
        for name, values in columns.items()
        if name not in selected
        and parse_header(name)[0] == Quantity.UNSTATED
        and np.mean((values < 0) | (values > 100)) >= _OUT_OF_RANGE_SHARE
    ]
    if not 0 < len(dropped) < len(columns):
        return columns
    progress.warn(f"{table.name}: not cover from 0 to 100, so ignored: {', '.join(dropped)}.")
    return {name: values for name, values in columns.items() if name not in dropped}


def _find_completing_column(table: Features, columns: dict[str, Array]) -> dict[str, Array]:
    """Return a column such as Slope or Frame, if it is exactly the cover that the rows lack."""
    names = [n for n in table.fields if n not in columns and schema.may_be_class(n)]
    for name, values in schema.find_numeric_columns(table, names).items():
        is_varying = np.nanmax(values) > np.nanmin(values)
        if is_varying and _is_cover(values) and _is_complete(columns | {name: values}):
            return {name: values}
    return {}


def _create_labels(names: list[str]) -> list[Label]:
    """Name each label after its column, without a quantity word unless two would be equal."""
    class_names = [parse_header(name)[1] for name in names]
    counts = Counter(map(name_key, class_names))
    return [
        Label(class_name if class_name and counts[name_key(class_name)] == 1 else name, (name,))
        for name, class_name in zip(names, class_names, strict=True)
    ]


def _read_totals(table: Features, class_columns: list[str], sums: Array) -> Array | None:
    """Return the number of points per row. A Total that only sums the row gives none."""
    for role in ("point_total", "point_count", "row_total"):
        names = [name for name in schema.find_columns(table, role) if name not in class_columns]
        for name, values in schema.find_numeric_columns(table, names).items():
            if role != "row_total":
                return read_amounts(table, name)
            is_count = parse_header(name)[0] != Quantity.COVER and get_rounding_step(values) == 1
            if is_count and 2 * (values > sums).sum() > len(sums):
                return read_amounts(table, name)
    return None
