"""Lay ground truth over a map and count, zone by zone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ...errors import UserError
from ...progress import Progress
from ..analysis.accuracy import Accuracy, estimate_accuracy
from ..arrays import Array
from ..classes import Legend, lookup_table
from ..datasets.splits import group_samples
from ..geo.grid import Grid, Window
from ..geo.points import are_on, by_tile
from ..geo.shapes import Shapes
from ..geo.vector import Features
from ..labels.evidence import LabelLayer
from ..labels.layers import PolygonLayer, RasterLayer, feature_classes
from ..raster.classmap import BLOCK_PX, ClassRaster
from .metrics import Confusion
from .renumbering import are_numbers_guessed, require_plausible_numbers

# A window of the map, with the rows, columns and true ids of the samples in it.
_Samples = tuple[Window, Array, Array, Array]


@dataclass(frozen=True)
class Comparison:
    """A confusion matrix for each zone, and one for them all, in which no sample counts twice."""

    legend: Legend
    unit: str
    pooled: Confusion
    zones: dict[str, Confusion]
    zone_kind: str = "zone"
    accuracies: Sequence[Accuracy] = ()  # For points: pooled, and then by zone.
    excluded_count: int = 0  # Truth points that trained the map.

    def by_zone(self) -> list[tuple[str, Confusion]]:
        """Return the pooled matrix, then each zone's, with their names."""
        return [("Pooled", self.pooled), *self.zones.items()]

    def rows(self) -> list[dict[str, object]]:
        """Return every figure as a table: per zone, a summary row and then one per class."""
        rows: list[dict[str, object]] = []
        mapped_as = [f"mapped_as_{name}" for name in self.legend.names] + ["unmapped"]
        for zone, confusion in self.by_zone():
            where = {self.zone_kind: zone}
            rows.append({**where, "class": "", self.unit: confusion.total, **confusion.overall()})
            figures = confusion.per_class()
            for index, name in enumerate(self.legend.names):
                counts = confusion.counts[index].tolist()
                rows.append(
                    {**where, "class": name, self.unit: sum(counts)}
                    | {key: values[index] for key, values in figures.items()}
                    | dict(zip(mapped_as, counts, strict=True))
                )
        # Each zone has a summary row and a row per class.
        for start, accuracy in zip(
            range(0, len(rows), len(self.legend) + 1), self.accuracies, strict=False
        ):
            rows[start] |= accuracy.overall.get_bounds("accuracy")
            for index, (users, producers) in enumerate(
                zip(accuracy.users, accuracy.producers, strict=True)
            ):
                rows[start + 1 + index] |= users.get_bounds("precision") | producers.get_bounds(
                    "recall"
                )
        return rows


def split_zones(zones: Features, name_field: str | None) -> dict[str, Features]:
    """Group polygons into zones by a field, or make each its own."""
    if name_field:
        names = zones.fields[zones.field_named(name_field, "ZONE_FIELD")].astype(str)
    else:
        names = np.array([f"Zone {number}" for number in range(1, len(zones) + 1)])
    rows = defaultdict(list)
    for row, name in enumerate(names.tolist()):
        rows[name].append(row)
    return {name: zones.take(np.array(own)) for name, own in rows.items()}


def compare(
    mapped: ClassRaster,
    truth: ClassRaster | Features,
    class_field: str | None,
    zones: dict[str, Features],
    progress: Progress,
) -> Comparison:
    """Count agreement at the map's pixels, or at each point of a point layer."""
    grid = mapped.grid
    if isinstance(truth, ClassRaster):
        legend, moved = match_classes(mapped.legend, mapped.name, truth.legend, progress)
        unit, samples = "pixels", pixel_samples(RasterLayer(truth, moved), grid, progress)
    else:
        truth_legend, ids = feature_classes(truth, class_field)
        legend, moved = match_classes(mapped.legend, mapped.name, truth_legend, progress)
        unit, samples = _feature_samples(truth, lookup_table(moved)[ids], grid, progress)

    position = np.full(max(legend.ids, default=0) + 1, len(legend))
    position[legend.ids] = range(len(legend))
    nothing = Confusion(np.zeros((len(legend), len(legend) + 1), np.int64))
    outlines = {name: Shapes(features, grid) for name, features in zones.items()}
    pooled, per_zone = nothing, dict.fromkeys(zones, nothing)
    # Per point: column, row, true class, mapped class, then whether it counts pooled and by zone.
    point_records: list[Array] = []
    for window, rows, cols, true_ids in samples:
        actual, predicted = position[true_ids], position[mapped.read(window)[rows, cols]]
        counted = np.full(len(rows), not zones)
        memberships = np.zeros((len(zones), len(rows) if unit == "points" else 0), bool)
        for index, (name, outline) in enumerate(outlines.items()):
            if outline.touch(grid.part(window)):
                within = outline.draw(grid.part(window))[rows, cols] > 0
                memberships[index] = within[: memberships.shape[1]]
                per_zone[name] += Confusion.count(actual[within], predicted[within], len(legend))
                counted |= within
        pooled += Confusion.count(actual[counted], predicted[counted], len(legend))
        if unit == "points":
            columns = cols + window.col, rows + window.row, actual, predicted, counted
            point_records.append(np.vstack([*columns, memberships]))
    if not pooled.total:
        where = " inside the zones" if zones else ""
        raise UserError(f"{truth.name} does not overlap {mapped.name}{where}. Check their CRS.")
    if isinstance(truth, Features) and are_numbers_guessed(mapped.legend, truth_legend, truth):
        require_plausible_numbers(pooled.counts[:, :-1], legend, mapped.name)
    accuracies = (
        _estimate_accuracies(np.hstack(point_records), len(legend)) if point_records else []
    )
    return Comparison(legend, unit, pooled, per_zone, accuracies=accuracies)


def _estimate_accuracies(point_records: Array, class_count: int) -> list[Accuracy]:
    groups = group_samples(point_records[:2].T)
    observed, predicted, *memberships = point_records[2:]
    return [
        estimate_accuracy(
            observed[rows], predicted[rows], np.ones(len(rows)), groups[rows], class_count
        )
        for rows in map(np.flatnonzero, memberships)
    ]


def match_classes(
    mapped: Legend, map_name: str, truth: Legend, progress: Progress
) -> tuple[Legend, dict[int, int]]:
    """Return the classes of both, and where the truth's ids went."""
    require_same_base(mapped, map_name, truth, "the truth")
    legend, moved = mapped.joined(truth)
    unmatched = [habitat.name for habitat in truth if moved[habitat.id] not in mapped.ids]
    if truth.is_colour_coded or mapped.is_colour_coded or (truth.is_named and mapped.is_named):
        if len(unmatched) == len(truth):
            is_rgb = truth.is_colour_coded or mapped.is_colour_coded
            attribute = "colour" if is_rgb else "name"
            remedy = "Convert the RGB labels to class ids" if is_rgb else "Check CLASS_FIELD"
            raise UserError(
                f"No class of the truth ({', '.join(truth.names)}) has the {attribute} of one in "
                f"{map_name} ({', '.join(mapped.names)}). {remedy}."
            )
    elif truth.is_named:
        pairs = truth.format_numbers()
        progress.warn(f"{map_name} has no class names, so they are taken as: {pairs}.")
    else:
        progress.info("The truth has no class names, so classes are matched by number.")
    if unmatched:
        progress.warn(f"In the truth but not in the map, so scored 0: {', '.join(unmatched)}.")
    return legend, moved


def require_same_base(first: Legend, first_name: str, second: Legend, second_name: str) -> None:
    """Refuse to match by number where one source counts from 0 and the other from 1."""
    if first.is_named and second.is_named:
        return
    (lower, lower_name), (upper, upper_name) = sorted(
        (sorted(legend.numbers), name)
        for legend, name in ((first, first_name), (second, second_name))
    )
    if len(lower) > 1 and lower[0] == 0 and [number + 1 for number in lower] == upper:
        raise UserError(
            f"The classes of {lower_name} run from 0 to {lower[-1]}, and those of {upper_name} "
            f"from 1 to {upper[-1]}, so it is unclear which are the same. Name or number them "
            "alike. If 0 means unlabelled, make it the nodata value, or leave the field empty."
        )


def _feature_samples(
    truth: Features, ids: Array, grid: Grid, progress: Progress
) -> tuple[str, Iterator[_Samples]]:
    if unlabelled_count := np.count_nonzero(ids == 0):
        progress.warn(f"{unlabelled_count:,} rows of {truth.name} have no class, and are left out.")
    truth, ids = replace(truth, geometries=truth.geometries[ids > 0]), ids[ids > 0]
    shapes = Shapes(truth, grid)
    dimensions = set(shapely.get_dimensions(shapes.geometries).tolist()) - {-1}
    if dimensions == {2}:
        return "pixels", pixel_samples(PolygonLayer(shapes, ids, np.ones(len(ids))), grid, progress)
    if dimensions != {0}:
        raise UserError(f"TRUTH: {truth.name} must hold either polygons or points.")
    points, feature = shapely.get_coordinates(shapes.geometries, return_index=True)
    return "points", _point_samples(grid.to_pixels(points, None), ids[feature], grid, progress)


def pixel_samples(layer: LabelLayer, grid: Grid, progress: Progress) -> Iterator[_Samples]:
    """Yield the pixels of a grid that a layer labels, window by window."""
    for window in progress.track(layer.tiles(grid, BLOCK_PX // 2)):
        ids = layer.marks(grid.part(window)).ids
        rows, cols = np.nonzero(ids)
        if len(rows):
            yield window, rows, cols, ids[rows, cols]


def _point_samples(pixels: Array, ids: Array, grid: Grid, progress: Progress) -> Iterator[_Samples]:
    if off_map := np.count_nonzero(~are_on(pixels, grid)):
        progress.warn(f"{off_map} truth points lie off the map and are left out.")
    for window, here in progress.track(list(by_tile(pixels, grid))):
        cols, rows = (pixels[here].astype(int) - window[:2]).T
        yield window, rows, cols, ids[here]
