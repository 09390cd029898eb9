"""Read a long cover table: a row per quadrat and label, or a row per annotated point."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import name_key
from ..geo.vector import Features
from . import schema
from .records import CoverRecords, Label, factorize
from .scaling import Amounts, convert_amounts, find_percent_signs, read_amounts
from .schema import Quantity, get_texts, parse_header
from .wide import find_candidates

MAX_COVER_CELLS = 50_000_000  # Photos times labels.
_GENERIC_VALUE_NAMES = {"", "value", "mean", "benthic", "point", "abundance"}
_DISTINCT_PAIR_SHARE = 0.9
_LEVEL_SEPARATOR = " > "


def read_long(
    table: Features,
    class_field: str | None,
    positions: Array | None,
    selected_keys: set[str],
    progress: Progress,
) -> CoverRecords | None:
    """Return the cover of a long table, or None if the table is not long.

    `class_field` is the label column if the user named it. `positions` are the table's own
    (rows, 2) coordinates, which tell apart quadrats of the same name.
    """
    label_columns = [class_field] if class_field else _find_label_columns(table)
    if not label_columns:
        return None
    label_column = label_columns[0]
    photos, first_rows = _group_photos(table, label_column, positions)
    label_indices, labels = _read_labels(table, label_column)
    cells = photos * len(labels) + label_indices
    value_columns = _choose_value_columns(
        table,
        label_column,
        bool(class_field),
        selected_keys,
        len(first_rows),
        len(np.unique(cells)),
    )
    if value_columns is None:
        return None
    _require_one_choice(table, label_columns, value_columns, photos)
    shape = (len(first_rows), len(labels))
    if shape[0] * shape[1] > MAX_COVER_CELLS:
        raise UserError(
            f"{table.name} has {shape[0]:,} photos and {shape[1]:,} labels in {label_column}; the "
            f"limit of their product is {MAX_COVER_CELLS:,}. Check CLASS_FIELD, or split the file."
        )
    _require_quadrat_keys(table, label_column, positions)

    position_rows = first_rows.copy()
    if positions is not None:
        located_rows = np.flatnonzero(np.isfinite(positions).all(axis=1))
        np.put(position_rows, photos[located_rows], located_rows)

    def sum_cells(weights: Array) -> Array:
        return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)

    if not value_columns:
        progress.info(f"{table.name}: each row is a point, labelled by {label_column}.")
        counts = sum_cells(_get_point_weights(table, photos, progress))
        totals = counts.sum(axis=1, keepdims=True)
        fractions = counts / np.where(totals, totals, np.nan)
        return CoverRecords(table, first_rows, labels, fractions, position_rows)
    value_column = value_columns[0]
    progress.info(f"{table.name}: labels come from {label_column}, and cover from {value_column}.")
    values = read_amounts(table, value_column)
    cell_rows = np.zeros(shape, int)
    np.put(cell_rows, cells, np.arange(len(table)))
    total_columns = [n for n in schema.find_columns(table, "point_total") if n != value_column]
    amounts = Amounts(
        table,
        first_rows,
        cell_rows,
        [value_column] * len(labels),
        labels,
        np.where(sum_cells(np.isfinite(values)), sum_cells(np.nan_to_num(values)), np.nan),
        sum_cells(find_percent_signs(table, value_column)) > 0,
        read_amounts(table, total_columns[0])[first_rows] if total_columns else None,
    )
    return replace(convert_amounts(amounts, selected_keys, progress), position_rows=position_rows)


def require_wide_layout(amounts: Amounts, positions: Array | None) -> None:
    """Raise if a table of one cover column is a long table whose label column is unknown."""
    table, column = amounts.table, amounts.columns[0]
    quantity, class_name = parse_header(column)
    is_generic = name_key(class_name) in _GENERIC_VALUE_NAMES
    if len(amounts.columns) > 1 or not (is_generic or quantity == Quantity.UNSTATED):
        return
    photos, first_rows = _group_photos(table, column, positions)
    candidates = [
        name
        for name, cells in table.fields.items()
        if cells.dtype == object
        and name != column
        and len(set(texts := get_texts(table, name))) < len(table)
        and _varies_within_photos(texts, photos)
    ]
    has_repeated_names = len(first_rows) < len(table) and schema.find_identifiers(table)
    if candidates or (is_generic and has_repeated_names):
        raise UserError(
            f"{table.name} has several rows of {column} per quadrat, but no known label column. "
            f"Name it with CLASS_FIELD; the candidates are: {', '.join(candidates) or 'none'}. "
            f"If {column} is the cover of a single class, give CLASSES={column}."
        )


def _varies_within_photos(texts: Array, photos: Array) -> bool:
    return bool(len(factorize(photos, texts)[1]) > photos.max() + 1)


def _find_label_columns(table: Features) -> list[str]:
    """Return the columns named like a label. Numbers under `Substrate` are cover, not labels."""
    names = [n for n in schema.find_columns(table, "label") if schema.has_values(table, n)]
    annotation_labels = [n for n in schema.find_columns(table, "annotation_label") if n in names]
    if annotation_labels:
        return annotation_labels[:1]
    numeric = schema.find_numeric_columns(table, names)
    return [n for n in names if n not in numeric or name_key(n).startswith(("class", "code"))]


def _is_annotation_export(table: Features, label_column: str) -> bool:
    """Tell whether the table is a row per point from CoralNet, Squidle+ or BIIGLE."""
    has_pixels = {"row", "column"} <= set(map(name_key, table.fields))
    has_ids = schema.find_columns(table, "lineage") or schema.find_columns(table, "point_id")
    return label_column in schema.find_columns(table, "annotation_label") and bool(
        has_pixels or has_ids
    )


def _choose_value_columns(
    table: Features,
    label_column: str,
    is_label_chosen: bool,
    selected_keys: set[str],
    photo_count: int,
    pair_count: int,
) -> list[str] | None:
    """Return the columns that may hold a row's cover: none for points, and None for a wide table.

    `pair_count` is the number of distinct pairs of photo and label.
    """
    if _is_annotation_export(table, label_column):
        return []
    candidates = [name for name in find_candidates(table, set()) if name != label_column]
    value_columns = _find_value_columns(table, candidates)
    if not is_label_chosen:
        if pair_count == photo_count:  # One label per quadrat may only describe its site.
            is_annotation = label_column in schema.find_columns(table, "annotation_label")
            if set(candidates) - set(value_columns) or not (value_columns or is_annotation):
                return None
        elif not value_columns and _are_class_columns(table, candidates, selected_keys):
            return None
    # A table of points repeats its labels within a photo, so its numbers are not cover.
    return value_columns or (candidates if pair_count >= _DISTINCT_PAIR_SHARE * len(table) else [])


def _are_class_columns(table: Features, candidates: list[str], selected_keys: set[str]) -> bool:
    """Tell whether `candidates` are a wide table's classes, although a label column exists."""
    has_names = schema.find_identifiers(table)  # Without names, rows may only share a position.
    return (len(candidates) > 1 and not has_names) or any(
        name_key(name) in selected_keys or parse_header(name)[0] != Quantity.UNSTATED
        for name in candidates
    )


def _find_value_columns(table: Features, candidates: list[str]) -> list[str]:
    """Return the columns named like `cover`, or else like `count`, or else like `value`."""
    counts = list(schema.find_numeric_columns(table, schema.find_columns(table, "point_count")))
    headers = {name: parse_header(name) for name in (*candidates, *counts)}
    generic = {n: q for n, (q, rest) in headers.items() if name_key(rest) in _GENERIC_VALUE_NAMES}
    for quantity in (Quantity.COVER, Quantity.COUNT, Quantity.UNSTATED):
        if names := [name for name in generic if generic[name] == quantity]:
            return names
    return _find_varying_totals(table)


def _find_varying_totals(table: Features) -> list[str]:
    """Return a column such as `n_points` if it differs between the rows of one quadrat."""
    keys = [get_texts(table, name) for name in schema.find_identifiers(table)]
    names = schema.find_columns(table, "point_total") if keys else []
    return [
        name
        for name in names
        if len(factorize(*keys, get_texts(table, name))[1]) > len(factorize(*keys)[1])
    ]


def _require_one_choice(
    table: Features, label_columns: list[str], value_columns: list[str], photos: Array
) -> None:
    if len(value_columns) > 1:
        raise UserError(
            f"{table.name} has several columns that could be the cover of {label_columns[0]}: "
            f"{', '.join(value_columns)}. Call one of them cover or count, and remove the others. "
            "If each is a class, name them with CLASSES and leave CLASS_FIELD empty."
        )
    if len(label_columns) > 1:
        varying = [n for n in label_columns if _varies_within_photos(get_texts(table, n), photos)]
        if varying and varying != label_columns[:1]:
            raise UserError(
                f"{table.name} has several columns that could be the label: "
                f"{', '.join(label_columns)}. Name one with CLASS_FIELD."
            )


def _get_identifier_columns(table: Features, label_column: str) -> list[str]:
    return [name for name in schema.find_identifiers(table) if name != label_column]


def _require_quadrat_keys(table: Features, label_column: str, positions: Array | None) -> None:
    """Raise for a row that has neither a name nor a position, such as one of merged cells."""
    identifiers = _get_identifier_columns(table, label_column)
    if identifiers:
        is_anonymous = get_texts(table, identifiers[0]) == ""
        if positions is not None:
            is_anonymous &= np.isnan(positions).any(axis=1)
        if is_anonymous.any():
            raise UserError(
                f"{table.name}, data row {is_anonymous.argmax() + 1}: {identifiers[0]} is blank, "
                "so the row belongs to no quadrat. Fill it in on every row."
            )


def _group_photos(
    table: Features, label_column: str, positions: Array | None
) -> tuple[Array, Array]:
    """Return each row's photo index, and each photo's first row."""
    names = _get_identifier_columns(table, label_column)
    if not names and positions is None:
        names = schema.find_fallback_identifier(table, label_column)
    keys = [get_texts(table, name) for name in (*names, *schema.find_columns(table, "visit"))]
    photos, first_rows = factorize(np.zeros(len(table), int), *keys)
    if positions is None:
        return photos, first_rows
    if names:
        positions = _fill_positions(photos, positions)
    return factorize(photos, *np.nan_to_num(positions, nan=np.inf).T)


def _fill_positions(photos: Array, positions: Array) -> Array:
    """Give a row with no position that of its photo's previous row, or else of its next."""
    filled = positions.copy()
    order = np.argsort(photos, kind="stable")
    for rows in (order, order[::-1]):
        is_located = np.isfinite(filled[rows]).all(axis=1)
        donors = rows[np.maximum.accumulate(np.where(is_located, np.arange(len(rows)), 0))]
        is_same_photo = photos[donors] == photos[rows]
        filled[rows[is_same_photo]] = filled[donors[is_same_photo]]
    return filled


def _read_labels(table: Features, label_column: str) -> tuple[Array, list[Label]]:
    """Return each row's label index, and the labels with the levels of their hierarchy."""
    texts = get_texts(table, label_column)
    lineage_columns = schema.find_columns(table, "lineage")
    if not lineage_columns or label_column not in schema.find_columns(table, "annotation_label"):
        indices, first_rows = factorize(texts)
        return indices, [Label(text) for text in texts[first_rows]]
    lineages = get_texts(table, lineage_columns[0])
    indices, first_rows = factorize(texts, lineages)
    paths = []
    for text, lineage in zip(texts[first_rows], lineages[first_rows], strict=True):
        levels = [level.strip() for level in lineage.split(">") if level.strip()]
        paths.append(tuple(levels if levels[-1:] == [text] else [*levels, text]))
    paths_by_leaf = defaultdict(set)
    for path in paths:
        paths_by_leaf[name_key(path[-1])].add(path)
    return indices, [_create_label(path, paths_by_leaf[name_key(path[-1])]) for path in paths]


def _create_label(path: tuple[str, ...], homonyms: set[tuple[str, ...]]) -> Label:
    """Name a label by the shortest end of its `path` that none of its `homonyms` shares."""
    others = homonyms - {path}
    lengths = range(1, len(path) + 1)
    length = next((n for n in lengths if all(o[-n:] != path[-n:] for o in others)), len(path))
    aliases = (path[start:end] for end in reversed(lengths) for start in range(end))
    return Label(_LEVEL_SEPARATOR.join(path[-length:]), tuple(map(_LEVEL_SEPARATOR.join, aliases)))


def _get_point_weights(table: Features, photos: Array, progress: Progress) -> Array:
    """Return each row's share of its point. Outlines and boxes are not points, and get 0."""
    weights = np.ones(len(table))
    for name in schema.find_columns(table, "point_id")[:1]:
        ids = get_texts(table, name)
        points = factorize(photos, ids)[0]
        weights = np.where(ids == "", 1, 1 / np.bincount(points)[points])
    for name in schema.find_columns(table, "shape"):
        is_outline = get_texts(table, name) != "Point"
        weights[is_outline] = 0
        if is_outline.any():
            progress.warn(
                f"{table.name}: left out {is_outline.sum():,} annotations whose {name} is not "
                "Point, since only points sample cover."
            )
    return weights
