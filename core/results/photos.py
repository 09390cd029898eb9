"""Score a folder of photos' maps against the truth of the same names."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..classes import Legend
from ..labels.layers import RasterLayer
from ..photos.pairing import (
    MAP_ENDING,
    NAMING,
    Named,
    named_class_rasters,
    named_maps,
    pair,
    some_of,
)
from ..raster.classmap import ClassRaster
from .comparison import Comparison, match_classes, pixel_samples
from .metrics import Confusion


class _Tally(NamedTuple):
    """One photo's pixels by their true and mapped id, as its own two files number them."""

    truth: Legend
    mapped: Legend
    counts: Counter[tuple[int, int]]


def compare_photos(maps: str, truth: str, progress: Progress) -> Comparison:
    """Count agreement in each photo, and in all. The least accurate photos come first."""
    tallies = {
        labels.shown: _tally(labels, mapped)
        for labels, mapped in progress.track(_pairs(maps, truth, progress))
    }
    map_legend, map_moves = Legend.union([tally.mapped for tally in tallies.values()])
    true_legend, true_moves = Legend.union([tally.truth for tally in tallies.values()])
    legend, moved = match_classes(map_legend, Path(maps).name, true_legend, progress)
    position = {class_id: index for index, class_id in enumerate([*legend.ids, 0])}
    counts = np.zeros((len(tallies), len(legend), len(legend) + 1), np.int64)
    for own, tally, true, mapped in zip(
        counts, tallies.values(), true_moves, map_moves, strict=True
    ):
        for (true_id, map_id), pixels in tally.counts.items():
            own[position[moved[true[true_id]]], position[mapped.get(map_id, 0)]] += pixels
    if not counts.any():
        raise UserError(f"The truth in {truth} has no labelled pixel on any map.")
    photos = dict(zip(tallies, map(Confusion, counts), strict=True))
    ranked = sorted(photos, key=lambda n: np.nan_to_num(photos[n].overall()["accuracy"], nan=2))
    pooled = Confusion(counts.sum(axis=0))
    return Comparison(legend, "pixels", pooled, {name: photos[name] for name in ranked}, "photo")


def _pairs(maps: str, truth: str, progress: Progress) -> list[tuple[Named, Named | None]]:
    """Return each photo's truth and its map, if it has one."""
    mapped = named_maps(maps)
    # One folder may hold both, and a map is never its own truth.
    taken = {file.path.resolve() for file in mapped}
    pairs = pair(mapped, [f for f in named_class_rasters(truth) if f.path.resolve() not in taken])
    if not pairs.labels:
        raise UserError(f"No map in INPUT ({maps}) has truth of its name in {truth}. {NAMING}")
    if unscored := [file for file in mapped if file not in pairs.labels]:
        progress.info(f"Maps without truth, left out: {len(unscored):,} ({some_of(unscored)}).")
    guessed = [file for file in pairs.labels.values() if file.ending == MAP_ENDING]
    if 0 < len(guessed) < len(pairs.labels):
        progress.warn(f"Some of the truth is named like a model's maps: {some_of(guessed)}.")
    missed = pairs.left_over if Path(maps).is_dir() else []
    if missed:
        progress.warn(f"Truth without a map counts as missed: {len(missed):,} ({some_of(missed)}).")
    return [(labels, file) for file, labels in pairs.labels.items()] + [(f, None) for f in missed]


def _tally(labels: Named, mapped: Named | None) -> _Tally:
    with ClassRaster(labels.path) as truth:
        if mapped is None:
            return _Tally(truth.legend, Legend(), _count(truth, None))
        with ClassRaster(mapped.path) as classes:
            truth.lay_on(classes)
            if not classes.grid.window_of(truth.grid).area:
                raise UserError(f"{truth.name} does not overlap {classes.name}. Check their CRS.")
            return _Tally(truth.legend, classes.legend, _count(truth, classes))


def _count(truth: ClassRaster, mapped: ClassRaster | None) -> Counter[tuple[int, int]]:
    counts: Counter[tuple[int, int]] = Counter()
    layer = RasterLayer(truth, {class_id: class_id for class_id in truth.legend.ids})
    for window, rows, cols, true_ids in pixel_samples(layer, (mapped or truth).grid, Progress()):
        keys = true_ids.astype(np.uint32) << 16
        if mapped:
            keys |= mapped.read(window)[rows, cols]
        for key, pixels in zip(*np.unique(keys, return_counts=True), strict=True):
            counts[divmod(int(key), 1 << 16)] += int(pixels)
    return counts
