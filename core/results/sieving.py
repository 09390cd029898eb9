"""Rid a class raster of its specks: small patches, and small holes of nodata."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from ...progress import Progress
from ..arrays import Array, distinct_pairs
from ..raster.categories import get_auxiliary_path
from ..raster.classmap import ClassRaster
from ..raster.dataset import RasterFile
from ..raster.writing import class_writer, probability_writer
from .measures import pixels_to_cover
from .numbering import Numbering, joined
from .runs import Strip, read_strips


def sieved_strips(classes: ClassRaster, min_px: int, progress: Progress) -> Iterator[Strip]:
    """Yield a map with each speck given to its largest neighbour, or to nodata if it has none."""
    numbering, areas, rims, borders = Numbering(), [], [], []
    for strip in read_strips(classes, progress.stage(0, 0.25)):
        runs, first = strip.runs, numbering.add(strip.runs)
        areas.append(runs.patch_areas)
        rims.append(_reaches_the_rim(strip, classes.grid.height))
        pairs = np.stack(runs.neighbouring_patches())
        # Two large pieces never affect each other.
        borders.append(first + distinct_pairs(*pairs[:, (areas[-1] < min_px)[pairs].any(axis=0)]))
    touching = np.concatenate([*borders, numbering.seams()], axis=1)
    ids = _heirs(numbering.ids(), np.concatenate(areas), np.concatenate(rims), touching, min_px)
    own_ids = np.split(ids, np.cumsum(list(map(len, areas)))[:-1])
    for strip, own in zip(read_strips(classes, progress.stage(0.25, 1)), own_ids, strict=True):
        yield strip._replace(runs=strip.runs.relabelled(own))


def sieve(path: Path, min_px: int, progress: Progress) -> None:
    """Sieve a map in place. Nodata stays so, and a speck with no neighbour keeps its class."""
    with (
        _set_aside(path) as original,
        ClassRaster(original) as classes,
        class_writer(path, classes.grid, classes.legend) as writer,
    ):
        writer.copy_tags(classes)
        for window, runs in sieved_strips(classes, min_px, progress):
            before, after = classes.read(window), runs.pixels(runs.grid.whole)
            writer.write(window, np.where((before > 0) & (after > 0), after, before))


def apply_min_area(
    path: Path, confidence_path: Path, min_area_m2: float, progress: Progress
) -> None:
    """Rewrite a map and its confidence to show the patches that `min_area_m2` leaves.

    A pixel that changes class gets the highest probability that its new class can have had.
    """
    with ExitStack() as stack:
        classes = stack.enter_context(ClassRaster(stack.enter_context(_set_aside(path))))
        confidence = stack.enter_context(
            RasterFile(stack.enter_context(_set_aside(confidence_path)))
        )
        map_writer = stack.enter_context(class_writer(path, classes.grid, classes.legend))
        confidence_writer = stack.enter_context(probability_writer(confidence_path, classes.grid))
        map_writer.copy_tags(classes)
        confidence_writer.copy_tags(confidence)
        min_px = pixels_to_cover(min_area_m2, classes.grid)
        for window, runs in sieved_strips(classes, min_px, progress):
            ids, values = runs.pixels(runs.grid.whole), confidence.floats(window)[0]
            is_changed = ids != classes.read(window)
            bounds = np.nan_to_num(np.minimum(values[is_changed], 1 - values[is_changed]))
            values[is_changed] = np.where(ids[is_changed] > 0, bounds, np.nan)
            map_writer.write(window, ids)
            confidence_writer.write(window, values)


@contextmanager
def _set_aside(path: Path) -> Iterator[Path]:
    """Move a raster to a temporary directory, so that it can be read while it is rewritten."""
    with tempfile.TemporaryDirectory(dir=path.parent) as directory:
        for file in filter(Path.exists, (path, get_auxiliary_path(path))):
            file.replace(Path(directory, file.name))
        yield Path(directory, path.name)


def _reaches_the_rim(strip: Strip, map_height: int) -> Array:
    runs, starts, width = strip.runs, strip.starts, strip.window.width
    at_rim = (starts % width == 0) | (runs.ends % width == 0)
    at_rim |= (starts < width) | (starts >= (map_height - 1) * width)
    return np.bincount(runs.patches, at_rim) > 0


def _heirs(ids: Array, areas: Array, at_rim: Array, touching: Array, min_px: int) -> Array:
    """Return the class that each piece ends up with."""
    while True:
        patch_of, patch_ids = joined(ids, touching)
        area, is_outside = np.bincount(patch_of, areas), np.bincount(patch_of, at_rim) > 0
        small = (area < min_px) & ~((patch_ids == 0) & is_outside)
        # Merging only ever goes up this order, so it cannot go round in circles.
        by_size = np.argsort(np.where(patch_ids > 0, area, 0), kind="stable")
        rank = np.argsort(by_size)
        heir, pairs = rank.copy(), patch_of[touching]
        for patch, other in (pairs, pairs[::-1]):
            gives = small[patch] & (patch_ids[other] > 0)
            np.maximum.at(heir, patch[gives], rank[other[gives]])
        if (heir == rank).all():
            return (patch_ids * ~small)[patch_of]
        heir = by_size[heir]
        while (heir != heir[heir]).any():
            heir = heir[heir]
        ids = patch_ids[heir][patch_of]
