"""Decide whether amounts are percentages, fractions or point counts, and convert them."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..geo.vector import Features
from ..tables.numbers import describe_cell, numbers
from .records import CoverRecords, Label
from .schema import Quantity, get_stated_whole, parse_header

EPSILON = 1e-6
_MAX_DECIMALS = 6
_MAX_ROUNDING_STEP = 0.01
_MAX_HIDDEN_FRACTION = 0.02  # The total of the classes that were rounded to 0.
# Numbers of points per quadrat that protocols use. Equal row sums identify such counts.
_USUAL_POINT_TOTALS = (5, 9, 10, 12, 15, 16, 20, 24, 25, 30, 36, 40, 49, 50, 64, 81)
_LARGE_POINT_TOTAL_STEP = 50
MIN_ROWS_FOR_INFERENCE = 3


@dataclass(frozen=True)
class Amounts:
    """Unscaled (photos, labels) `values` of `table`, from its `columns`, with NaN for blanks.

    `rows` is each photo's first row, and `cell_rows` the row of each value. `has_percent_sign`
    marks cells such as `25%`, which are already fractions. `totals` is points per photo.
    """

    table: Features
    rows: Array
    cell_rows: Array
    columns: list[str]
    labels: list[Label]
    values: Array
    has_percent_sign: Array
    totals: Array | None

    def select_labels(self, mask: Array) -> Amounts:
        """Keep the labels where `mask` is true."""
        indices = np.flatnonzero(mask)
        return replace(
            self,
            cell_rows=self.cell_rows[:, mask],
            columns=[self.columns[index] for index in indices],
            labels=[self.labels[index] for index in indices],
            values=self.values[:, mask],
            has_percent_sign=self.has_percent_sign[:, mask],
        )


@dataclass(frozen=True)
class Scale:
    """The `unit` of a table's amounts, and each photo's amount at full cover."""

    unit: str
    wholes: Array

    @property
    def is_count(self) -> bool:
        """Whether the amounts are point counts, which have no rounding error."""
        return self.unit == Quantity.COUNT


def read_amounts(table: Features, column: str) -> Array:
    """Return a column of cover or counts, which must not be negative."""
    values = numbers(table, column)
    if (is_negative := values < -EPSILON).any():
        raise UserError(
            f"{describe_cell(table, column, int(is_negative.argmax()))}, but cover cannot be "
            "negative. Correct it, or empty the cell."
        )
    return values.clip(0)


def find_percent_signs(table: Features, column: str) -> Array:
    """Tell which cells of a column have a percent sign."""
    cells = table.fields[column]
    if cells.dtype != object:
        return np.zeros(len(cells), bool)
    return np.array(["%" in str(cell) or "％" in str(cell) for cell in cells])


def get_rounding_step(values: Array) -> float:
    """Return the largest power of ten, up to 1, of which all finite `values` are multiples."""
    finite = values[np.isfinite(values) & (values != 0)]
    for decimals in range(_MAX_DECIMALS):
        if np.allclose(finite, finite.round(decimals), rtol=1e-7, atol=0):  # Allows for float32.
            return 10.0**-decimals
    return 10.0**-_MAX_DECIMALS


def find_complete_rows(values: Array, whole: float | Array) -> Array:
    """Tell which rows of (photos, labels) `values` sum to `whole`, within their rounding."""
    fractions = np.nan_to_num(values) / np.reshape(np.maximum(whole, EPSILON), (-1, 1))
    excess, deficit = _get_tolerances(fractions)
    sums = fractions.sum(axis=1)
    return np.asarray((sums <= 1 + excess) & (sums >= 1 - deficit))


def infer_scale(amounts: Amounts, progress: Progress) -> Scale:
    """Return the scale of `amounts`, from their column names, totals and row sums."""
    name, photo_count = amounts.table.name, len(amounts.rows)
    values = np.where(amounts.has_percent_sign, 0, np.nan_to_num(amounts.values))
    sums = values.sum(axis=1)
    quantities = {parse_header(column)[0] for column in amounts.columns}
    if amounts.has_percent_sign.any():
        quantities = {Quantity.COVER}
    if quantities == {Quantity.COUNT}:
        if amounts.totals is None and len(amounts.labels) == 1:
            raise UserError(
                f"{name}: {amounts.columns[0]} holds point counts of one class, but no column "
                "gives the number of points per quadrat. Add one called n_points."
            )
        return Scale(Quantity.COUNT, sums if amounts.totals is None else amounts.totals)

    def is_mostly_complete(whole: int) -> bool:
        return 2 * find_complete_rows(values, whole).sum() > np.count_nonzero(sums)

    is_percentage = len(amounts.labels) > 1 and is_mostly_complete(100)
    if Quantity.COVER not in quantities and not is_percentage and get_rounding_step(values) == 1:
        if amounts.totals is not None:
            return Scale(Quantity.COUNT, amounts.totals)
        if len(amounts.labels) > 1 and _has_usual_point_total(sums):
            progress.warn(
                f"{name}: most rows sum to {sums.max():g}, so they are read as point counts. "
                "If they are percentages, end the column names in _percent."
            )
            return Scale(Quantity.COUNT, sums)
    stated_whole = get_stated_whole(amounts.columns)
    if values.max() <= 1 + EPSILON:
        # Columns called pct often hold fractions, which then reach 1.
        is_fraction = stated_whole != 100 or find_complete_rows(values, 1).any() or not sums.any()
    else:
        is_fraction = stated_whole == 1 or (len(amounts.labels) > 1 and is_mostly_complete(1))
    if is_fraction:
        return Scale("fractions", np.ones(photo_count))
    if values.max() <= 1:
        progress.warn(f"{name}: no cover exceeds 1, but the column names say percent.")
    return Scale("percentages", np.full(photo_count, 100.0))


def convert_amounts(amounts: Amounts, selected_keys: set[str], progress: Progress) -> CoverRecords:
    """Return `amounts` as fractions, or raise for cover above 100%.

    Where the labels are layers that sum to over 100%, only those with a key in
    `selected_keys`, which come from CLASSES, and the unscorable ones are kept.
    """
    scale = infer_scale(amounts, progress)
    progress.info(f"{amounts.table.name}: the values are read as {scale.unit}.")
    _require_totals(amounts, scale)
    divisors = np.where(amounts.has_percent_sign, 1, np.maximum(scale.wholes, EPSILON)[:, None])
    fractions = np.nan_to_num(amounts.values / divisors)
    if selected_keys and _find_excess_rows(fractions, scale).any():
        mask = np.array(
            [x.is_unscorable or not selected_keys.isdisjoint(x.keys) for x in amounts.labels]
        )
        amounts, fractions = amounts.select_labels(mask), fractions[:, mask]
    _require_at_most_whole(amounts, fractions, scale)
    sums = fractions.sum(axis=1)
    is_observed = (scale.wholes > 0) & ~np.isnan(amounts.values).all(axis=1)
    deficit = EPSILON if scale.is_count else _get_tolerances(fractions)[1]
    # A deficit is rounding only if no row has a larger one.
    is_complete = (sums >= 1 - deficit)[is_observed & (sums > 0)].all()
    is_rescaled = (sums > 1 - EPSILON) | (is_complete & (sums > 0))
    fractions[is_rescaled] /= sums[is_rescaled, None]
    fractions[~is_observed] = np.nan
    return CoverRecords(amounts.table, amounts.rows, amounts.labels, fractions)


def _has_usual_point_total(sums: Array) -> bool:
    total = sums.max()
    is_usual = total in _USUAL_POINT_TOTALS or (total > 100 and not total % _LARGE_POINT_TOTAL_STEP)
    return bool(is_usual and (sums == total).sum() >= max(MIN_ROWS_FOR_INFERENCE, len(sums) / 2))


def _get_tolerances(fractions: Array) -> tuple[Array, Array]:
    """Return by how much rounding can raise each row's sum, and by how much it can lower it."""
    half_step = min(get_rounding_step(fractions), _MAX_ROUNDING_STEP) / 2
    excess = half_step * np.count_nonzero(fractions, axis=1) + EPSILON
    hidden = min(half_step * fractions.shape[1], _MAX_HIDDEN_FRACTION) + EPSILON
    return excess, np.maximum(excess, hidden)


def _find_excess_rows(fractions: Array, scale: Scale) -> Array:
    excess = EPSILON if scale.is_count else _get_tolerances(fractions)[0]
    return np.asarray(fractions.sum(axis=1) > 1 + excess)


def _require_totals(amounts: Amounts, scale: Scale) -> None:
    is_missing = ~(scale.wholes > 0) & (amounts.values > 0).any(axis=1)
    if is_missing.any():
        raise UserError(
            f"{amounts.table.name}, data row {amounts.rows[is_missing.argmax()] + 1}: the quadrat "
            "has point counts, but its total number of points is blank or 0. Fill it in."
        )


def _require_at_most_whole(amounts: Amounts, fractions: Array, scale: Scale) -> None:
    if len(cells := np.argwhere(fractions > 1 + EPSILON)):
        photo, label = cells[0]
        cell = describe_cell(amounts.table, amounts.columns[label], amounts.cell_rows[photo, label])
        raise UserError(
            f"{cell}, which makes the cover of {amounts.labels[label].name} "
            f"{100 * fractions[photo, label]:.4g}%. Cover cannot exceed 100%, which is "
            f"{scale.wholes[photo]:g} in these {scale.unit}. Correct the value."
        )
    if (is_excess := _find_excess_rows(fractions, scale)).any():
        photo = is_excess.argmax()
        terms = zip(amounts.labels, fractions[photo], strict=True)
        raise UserError(
            f"{amounts.table.name}, data row {amounts.rows[photo] + 1}: cover sums to "
            f"{100 * fractions[photo].sum():.4g}%, which is over 100% "
            f"({', '.join(f'{x.name} {100 * value:.4g}%' for x, value in terms if value)}). "
            "Correct the row. If the classes are layers, select those of one layer with CLASSES. "
            "If the values are point counts, add a column n_points."
        )
