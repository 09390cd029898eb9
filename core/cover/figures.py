"""The figures of cover, individuals and patches, for each unit and class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..classes import Legend, lookup_table
from ..results.metrics import ratio
from .tally import Tally

WHOLE = "All"


class Counted(NamedTuple):
    """Patches, once for each unit that holds them, with their class id and sizes."""

    units: Array
    ids: Array
    area_m2: Array
    length_m: Array


@dataclass(frozen=True)
class Cover:
    """The first unit is the whole. The others are of one `kind`: zones, cells or photos."""

    legend: Legend
    kind: str
    names: Sequence[str]
    tally: Tally
    counted: Counted

    def figures(self) -> dict[str, Array]:
        """Return (units, classes) figures, with NaN where one is undefined.

        The errors of counts and densities are Poisson's, and those of means the usual ones.
        """
        area, edge = self.tally
        mapped, keys = area.sum(axis=1, keepdims=True), self._keys()
        count = self._sums(keys, None)
        found = {"area_m2": area, "share": ratio(area, mapped), "count": count.astype(int)}
        found |= {"count_se": np.sqrt(count), "density_per_m2": ratio(count, mapped)}
        found["density_se"] = ratio(np.sqrt(count), mapped)
        for name, unit, values in (
            ("length", "m", self.counted.length_m),
            ("patch", "m2", self.counted.area_m2),
        ):
            mean = found[f"mean_{name}_{unit}"] = ratio(self._sums(keys, values), count)
            squares = self._sums(keys, (values - mean.ravel()[keys]) ** 2)
            found[f"mean_{name}_se"] = np.sqrt(ratio(squares, count * (count - 1)))
        ordered = np.append(self.counted.area_m2[np.lexsort((self.counted.area_m2, keys))], np.nan)
        starts = count.cumsum().reshape(count.shape) - count
        for name, share in (("median_patch_m2", 0.5), ("largest_patch_m2", 1)):
            rank = np.where(count > 0, starts + share * (count - 1), -1)
            found[name] = (
                ordered[np.floor(rank).astype(int)] + ordered[np.ceil(rank).astype(int)]
            ) / 2
        return found | {"edge_m": edge, "edge_density_m_per_m2": ratio(edge, mapped)}

    def between_units(self) -> dict[str, Array]:
        """Return each class's share and density over the units, with errors from their spread.

        These are ratio estimates, so a unit that is partly mapped counts for less.
        """
        mapped = self.tally.area_m2[1:].sum(axis=1)
        units, found = np.count_nonzero(mapped), {}
        if units < 2:
            return {}
        amounts = {"share": self.tally.area_m2, "density_per_m2": self._sums(self._keys(), None)}
        for name, values in amounts.items():
            found[name] = values[1:].sum(axis=0) / mapped.sum()
            squares = np.square(values[1:] - np.outer(mapped, found[name])).sum(axis=0)
            found[f"{name.split('_')[0]}_se"] = (
                np.sqrt(squares * units / (units - 1)) / mapped.sum()
            )
        return found

    def rows(self) -> list[dict[str, object]]:
        """Return a table with a row for each unit and class. Cells with no map are left out."""
        figures = {key: values.tolist() for key, values in self.figures().items()}
        between, rows = self.between_units(), []
        for unit in self.shown_units():
            for channel, name in enumerate(self.legend.names):
                row: dict[str, object] = {self.kind: self.names[unit], "class_name": name}
                row |= {key: values[unit][channel] for key, values in figures.items()}
                if unit == 0:
                    row |= {f"between_{key}": own[channel] for key, own in between.items()}
                rows.append(row)
        return rows

    def shown_units(self) -> list[int]:
        """Return the units worth listing."""
        return np.flatnonzero(self.tally.area_m2.any(axis=1) | (self.kind != "cell")).tolist()

    def size_classes(self) -> tuple[Array, Array]:
        """Return the bounds of size classes in m², two a decade, and (classes, sizes) counts."""
        own = self.counted.units == 0
        steps = np.floor(2 * np.log10(self.counted.area_m2[own]) + 1e-9).astype(int)
        first, last = (steps.min(), steps.max()) if len(steps) else (0, 0)
        counts = np.zeros((len(self.legend), last + 1 - first), int)
        np.add.at(counts, (self._keys()[own], steps - first), 1)
        return 10 ** (np.arange(first, last + 2) / 2), counts

    def size_rows(self) -> list[dict[str, object]]:
        """Return the size distribution as a table."""
        bounds, counts = self.size_classes()
        return [
            {"class_name": name, "from_m2": low, "under_m2": high, "count": count}
            for name, own in zip(self.legend.names, counts.tolist(), strict=True)
            for low, high, count in zip(bounds[:-1], bounds[1:], own, strict=True)
        ]

    def _keys(self) -> Array:
        channel_of = lookup_table({own: n for n, own in enumerate(self.legend.ids)})
        return self.counted.units * len(self.legend) + channel_of[self.counted.ids]

    def _sums(self, keys: Array, values: Array | None) -> Array:
        shape = self.tally.area_m2.shape
        return np.bincount(keys, values, self.tally.area_m2.size).reshape(shape)


def of_photos(photos: dict[str, Cover]) -> Cover:
    """Join photos' figures, matching their classes by name."""
    legend, moves = Legend.union([own.legend for own in photos.values()])
    sums, parts = np.zeros((2, 1 + len(photos), len(legend))), []
    for unit, (own, moved) in enumerate(zip(photos.values(), moves, strict=True), 1):
        channels = np.searchsorted(legend.ids, [moved[class_id] for class_id in own.legend.ids])
        for total, values in zip(sums, own.tally, strict=True):
            np.add.at(total, (np.array([[0], [unit]]), channels), values)
        counted = own.counted._replace(ids=lookup_table(moved)[own.counted.ids])
        parts += [counted, counted._replace(units=counted.units + unit)]
    joined = Counted._make(map(np.concatenate, zip(*parts, strict=True)))
    return Cover(legend, "photo", [WHOLE, *photos], Tally(*sums), joined)
