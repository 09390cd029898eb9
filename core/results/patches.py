"""Patches: the connected regions of a class raster, as polygons with their sizes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array, largest_of_each
from ..geo.shapes import placed
from ..geo.vector import Features
from ..parallel import THREADS, in_order
from ..raster.classmap import ClassRaster
from ..raster.dataset import RasterFile
from .batches import Seams, batches
from .measures import measure, pixels_to_cover
from .metrics import ratio
from .outlines import trace
from .runs import Runs, Strip, components, read_strips
from .sieving import sieved_strips
from .simplifying import simplified

# Each thread traces about this many runs at a time.
_GROUP_RUNS = 250_000
_KEPT = ("class_id", "area_m2", "length_m", "confidence")


@dataclass(frozen=True)
class PatchSettings:
    """How patches are tidied; 0 turns each off. With no CRS the units are pixels."""

    min_area_m2: float
    simplify_m: float


class _Group(NamedTuple):
    """Some of a batch's patches, to be traced together. The arrays cover all its patches."""

    runs: Runs
    chosen: Array
    polygon_of: Array
    sureness: Array
    is_piece: Array


class Patches:
    """Yields the patches, a batch at a time. Pixels that touch only at a corner are apart."""

    def __init__(
        self,
        classes: ClassRaster,
        confidence: RasterFile | None,
        settings: PatchSettings,
        progress: Progress,
    ) -> None:
        if confidence is not None and not confidence.grid.matches(classes.grid):
            raise UserError(f"CONFIDENCE: {confidence.name} is not on the grid of {classes.name}.")
        if classes.grid.crs is None:
            progress.warn(f"{classes.name} has no CRS, so areas and lengths are in pixels.")
        self._classes, self._confidence, self._settings = classes, confidence, settings
        self._progress, self._seams = progress, Seams()
        self._legend = classes.legend  # It reads the raster, which the tracing threads must not.
        self._fields: list[dict[str, Array]] = []
        self._hulls: dict[int, shapely.Geometry] = {}

    def __iter__(self) -> Iterator[Features]:
        # Reading the next batch and writing the last go on while exact ones are traced.
        for features in (
            self._simplified()
            if self._settings.simplify_m
            else in_order(self._traced, self._groups(), THREADS)
        ):
            self._fields.append({name: features.fields[name] for name in _KEPT})
            yield features
            del features  # Before the next are made.
        if self._hulls:
            self._progress.info(
                f"The largest patches are in {len(self._hulls):,} pieces, marked is_piece."
            )

    def whole(self) -> dict[str, Array]:
        """Then return the figures with pieces rejoined. `row` is each one's largest piece."""
        ids, areas, lengths, sureness = (
            np.concatenate([own[n] for own in self._fields]) for n in _KEPT
        )
        above, below = self._seams.links()
        patch = components(above, below, len(ids)) if len(above) else np.arange(len(ids))
        rows = largest_of_each(patch, areas)
        area_m2, length_m = np.bincount(patch, areas).astype(float), lengths[rows]
        pieces, hulls = np.array(list(self._hulls), int), np.array(list(self._hulls.values()))
        for own in np.unique(patch[pieces]):
            joined = shapely.multipolygons([hulls[patch[pieces] == own]])
            length_m[own] = measure(joined, self._classes.grid)["length_m"][0]
        confidence = ratio(np.bincount(patch, areas * sureness), area_m2)
        return dict(zip(_KEPT, (ids[rows], area_m2, length_m, confidence), strict=True)) | {
            "row": rows
        }

    def _strips(self) -> Iterator[Strip]:
        min_px = pixels_to_cover(self._settings.min_area_m2, self._classes.grid)
        progress = self._progress.stage(0, 0.95)
        if min_px > 1:
            return sieved_strips(self._classes, min_px, progress)
        return read_strips(self._classes, progress)

    def _groups(self) -> Iterator[_Group]:
        count = 0
        for batch in batches(self._classes.grid, self._strips(), self._confidence):
            runs, patches = batch.runs, np.flatnonzero(batch.is_handed)
            polygon_of = np.full(len(runs.patch_ids), -1)
            polygon_of[patches] = count + np.arange(len(patches))
            count += len(patches)
            is_piece = np.isin(polygon_of, self._seams.note(batch, polygon_of))
            sureness = runs.means_of(batch.sums)
            group = (np.bincount(runs.patches) * batch.is_handed).cumsum() // _GROUP_RUNS
            for own in np.unique(group):
                chosen = batch.is_handed & (group == own)
                yield _Group(runs, chosen, polygon_of, sureness, is_piece)
            del batch, runs  # Before the next is read.

    def _traced(self, group: _Group) -> Features:
        polygons, own = trace(group.runs, group.chosen)
        is_piece = group.is_piece[own]
        hulls = shapely.convex_hull(polygons[is_piece])
        self._hulls.update(dict(zip(group.polygon_of[own[is_piece]], hulls, strict=True)))
        return self._features(polygons, group.runs.patch_ids[own], group.sureness[own], is_piece)

    def _simplified(self) -> Iterator[Features]:
        grid = self._classes.grid
        tolerance_px = self._settings.simplify_m / math.sqrt(grid.pixel_area_m2())
        for own in simplified(grid, self._strips(), self._confidence, tolerance_px):
            sureness, is_piece = ratio(*own.sums.T), np.zeros(len(own.ids), bool)
            yield self._features(own.polygons, own.ids, sureness, is_piece)

    def _features(self, in_pixels: Array, ids: Array, sureness: Array, is_piece: Array) -> Features:
        grid = self._classes.grid
        fields = {"class_id": ids.astype(np.int32), "class_name": self._legend.names_of(ids)}
        fields |= measure(in_pixels, grid) | {"confidence": sureness, "is_piece": is_piece}
        return Features(self._classes.name, grid.crs, placed(in_pixels, grid), fields)
