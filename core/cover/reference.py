"""The probability sample on which a map is checked: drawing it, and reading it back."""

from typing import NamedTuple

import numpy as np
import shapely

from ...errors import UserError
from ...notebook import SAMPLE_CLASS, SAMPLE_STRATUM
from ...progress import Progress
from ..arrays import Array
from ..classes import Legend, lookup_table, name_key
from ..geo.points import values_at
from ..geo.shapes import placed
from ..geo.vector import Features
from ..labels.points import TruthPoints
from ..raster.classmap import ClassRaster
from ..results.comparison import match_classes
from ..results.metrics import Confusion
from ..results.renumbering import are_numbers_guessed, require_plausible_numbers
from ..results.runs import Runs, read_strips
from .estimation import MIN_STRATUM_POINTS, adjusted

# The share of a sample that is spread evenly over the classes. The rest follows their areas.
_EVEN_SHARE = 0.3
_ADVISED_POINTS = 20
# Strata without a variance widen every interval by their area, which is useless beyond this share.
# A sample under _ADVISED_POINTS is itself the likely cause, so its limit is lower.
_MAX_UNSAMPLED_SHARE, _MAX_UNSAMPLED_SHARE_IF_SMALL = 0.05, 0.01


class Checked(NamedTuple):
    """Points by (mapped class, true class), and the figures that follow from them."""

    legend: Legend
    counts: Array
    figures: dict[str, Array]


def allocation(areas: Array, size: int) -> Array:
    """Share a sample out. Large classes need most, since any other may hide in them."""
    is_mapped = areas > 0
    if (spare := size - MIN_STRATUM_POINTS * is_mapped.sum()) < 0:
        raise UserError(f"SAMPLE_SIZE must be {size - spare} or more, for the map's classes.")
    shares = _EVEN_SHARE * is_mapped / is_mapped.sum() + (1 - _EVEN_SHARE) * areas / areas.sum()
    return (
        np.diff(np.rint(spare * shares.cumsum()), prepend=0).astype(int)
        + MIN_STRATUM_POINTS * is_mapped
    )


def draw_sample(classes: ClassRaster, size: int, seed: int, progress: Progress) -> Features:
    """Draw pixels at random within each class. They are shuffled, so any start is a sample."""
    rng, legend, grid = np.random.default_rng(seed), classes.legend, classes.grid
    windows, per_strip = [], []
    for window, runs in read_strips(classes, progress.stage(0, 0.5)):
        windows.append(window)
        per_strip.append(np.bincount(runs.ids, runs.ends - runs.starts, legend.ids[-1] + 1))
    sizes = np.array(per_strip, np.int64)[:, legend.ids]
    pixels, before = sizes.sum(axis=0), sizes.cumsum(axis=0) - sizes
    counts = np.minimum(allocation(pixels, size), pixels)
    # Each point is known by its class, and its rank among that class's pixels.
    channels = np.arange(len(legend)).repeat(counts)
    ranks = np.concatenate([rng.choice(*own, False) for own in zip(pixels, counts, strict=True)])
    drawn = np.empty(len(ranks), np.int64)
    for number, window in enumerate(progress.stage(0.5, 1).track(windows)):
        own_ranks = ranks - before[number, channels]
        if (is_here := (own_ranks >= 0) & (own_ranks < sizes[number, channels])).any():
            runs = Runs.of(grid.part(window), classes.read(window))
            for channel in np.unique(channels[is_here]):
                own = is_here & (channels == channel)
                places = _ranked_pixels(runs, legend.ids[channel], own_ranks[own])
                drawn[own] = places + window.row * grid.width
    order = rng.permutation(counts.sum())
    rows, cols = np.divmod(drawn[order], grid.width)
    fields = {
        "point": np.arange(1, len(order) + 1),
        SAMPLE_CLASS: np.full(len(order), None),
        SAMPLE_STRATUM: legend.names_of(np.repeat(legend.ids, counts)[order]),
    }
    points = placed(shapely.points(cols + 0.5, rows + 0.5), classes.grid)
    return Features("sample", classes.grid.crs, points, fields)


def _ranked_pixels(runs: Runs, class_id: int, ranks: Array) -> Array:
    ends = runs.ends[runs.ids == class_id]
    reached = (ends - runs.starts[runs.ids == class_id]).cumsum()
    run = np.searchsorted(reached, ranks, "right")
    return ends[run] - (reached[run] - ranks)


def check_map(
    classes: ClassRaster, mapped_m2: Array, points: TruthPoints, progress: Progress
) -> Checked:
    """Set the points against the map. `mapped_m2` are the areas of its legend's classes."""
    mapped = values_at(classes.read, classes.grid, points.pixels(classes.grid))
    if not (is_on := mapped > 0).any():
        raise UserError(f"No point of {points.name} lies on {classes.name}. Check their CRS.")
    if not is_on.all():
        progress.warn(
            f"{(~is_on).sum():,} points of {points.name} lie off the map, and are left out."
        )
    strata = points.table.fields.get(SAMPLE_STRATUM)
    names = map(name_key, classes.legend.names_of(mapped[is_on]))
    if strata is not None and [name_key(str(own)) for own in strata[is_on]] != list(names):
        raise UserError(
            f"{points.name} was drawn from another map, or its points were moved, so its strata "
            f"are not the classes of {classes.name}. Draw a new sample from this map."
        )
    legend, moved = match_classes(classes.legend, classes.name, points.legend, progress)
    rows, cols = (
        np.searchsorted(legend.ids, ids[is_on]) for ids in (mapped, lookup_table(moved)[points.ids])
    )
    counts = Confusion.count(rows, cols, len(legend)).counts[:, :-1]
    if are_numbers_guessed(classes.legend, points.legend, points.table):
        require_plausible_numbers(counts.T, legend, classes.name)
    areas = np.zeros(len(legend))
    areas[np.searchsorted(legend.ids, classes.legend.ids)] = mapped_m2
    _check_strata(legend, counts.sum(axis=1), areas / classes.grid.pixel_area_m2(), progress)
    return Checked(legend, counts, adjusted(counts, areas))


def _check_strata(legend: Legend, points: Array, pixels: Array, progress: Progress) -> None:
    def under(least: int) -> str:
        rows = np.flatnonzero(points < np.minimum(least, pixels.round()))
        return ", ".join(f"{legend.names[row]} ({points[row]})" for row in rows)

    if lacking := under(MIN_STRATUM_POINTS):
        share = pixels[points < MIN_STRATUM_POINTS].sum() / pixels.sum()
        problem = (
            f"Each mapped class needs {MIN_STRATUM_POINTS} labelled points on it at least, unlike "
            f"{lacking}, with {share:.1%} of the map."
        )
        is_small = points.sum() < _ADVISED_POINTS
        if share > (_MAX_UNSAMPLED_SHARE_IF_SMALL if is_small else _MAX_UNSAMPLED_SHARE):
            raise UserError(f"{problem} Label more, or draw a sample with SAMPLE_SIZE.")
        progress.warn(f"{problem} The intervals are widened to allow for any class there.")
    if thin := under(_ADVISED_POINTS):
        progress.warn(f"Few points lie on {thin}, so the intervals may be too narrow.")
