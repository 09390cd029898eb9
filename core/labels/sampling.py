"""Draw training crops from disk, around the labelled ground."""

import hashlib
import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial import KDTree

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import Legend
from ..geo.grid import Window
from .anchors import Anchors, find_anchors, hold_out_blocks
from .crop import Crop, Turn
from .hints import Hints
from .reading import CropReader
from .scale import USUAL_CROP_PX, choose_crop_px
from .sites import Site

# The share of crops that start from a class picked at random, however rare it is.
_BY_CLASS_SHARE = 0.5
# A few reviewed patches on a whole lagoon would otherwise never be seen.
_SUREST_SHARE = 0.6
_MAX_DRAWS = 500
# Some crops lose one side, so that the network learns to ignore the edge of a flight.
_BLANKED_SHARE = 0.2
_IDENTIFYING_CROPS = 4


class CropSource(CropReader):
    """Draws crops from several sites at one ground resolution."""

    def __init__(
        self,
        sites: Sequence[Site],
        legend: Legend,
        resolution_m: float | None,
        strides: tuple[int, int],
        seed: int,
        progress: Progress,
        known_ids: Sequence[int] = (),
        side_px: int | None = None,
    ) -> None:
        """`strides` are the network's output stride and its deepest one.

        The classes in `known_ids` stay in the legend even if nothing labels them.
        """
        grids = [site.imagery.grid.at_resolution(resolution_m) for site in sites]
        rng = np.random.default_rng(seed)
        side_px = side_px or choose_crop_px(sites, grids, multiple=strides[1])
        evidence = [(site.evidence, grid) for site, grid in zip(sites, grids, strict=True)]
        self._anchors = anchors = find_anchors(evidence, legend.ids, rng)
        trained = _trainable(legend, anchors.ids, known_ids, progress)
        super().__init__(sites, grids, (legend, trained), side_px, strides[0], rng)
        self.resolution_m, self.labelled_px = resolution_m, float(anchors.areas_px.sum())
        groups = [np.flatnonzero(anchors.ids == i) for i in np.unique(anchors.ids)]
        self._pools = [
            (rows, np.cumsum(_shares(anchors, rows)))
            for rows in (np.arange(len(anchors.ids)), *groups)
        ]
        self._extents = [
            Window.around(anchors.pixels[anchors.sites == index]).grown(self.side_px // 8)
            for index in range(len(sites))
        ]
        self._bare_pools: list[Array] = []
        self.held = hold_out_blocks(anchors, self.side_px, rng)
        # This fails now, if the evidence lies only on nodata.
        first = [self.draw(hold_out=False) for _ in range(_IDENTIFYING_CROPS)]
        scores = [own.areas.scores for own, _ in evidence if own.areas]
        parts = [*anchors, *scores, *(plane for crop in first for plane in crop)]
        self.identity = hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()

    def draw(self, hold_out: bool) -> Crop:
        """Return a random crop. With `hold_out`, it has no evidence from validation blocks."""
        for _ in range(_MAX_DRAWS):
            place, blank = self.place(), self.rng.random() < _BLANKED_SHARE
            if (crop := self.read(*place, hold_out, blank)).has_evidence:
                return crop.turned(Turn.random(self.rng))
        raise UserError("The labels do not overlap any part of the imagery that has data.")

    def take_hints(self, hints: Hints) -> None:
        """Give crops hints from now on, and find the hinted ground that has no evidence."""
        self.hints, (sites, pixels, channels) = hints, hints.anchors()
        is_bare = np.ones(len(sites), bool)
        for site in np.unique(self._anchors.sites):
            tree = KDTree(self._anchors.pixels[self._anchors.sites == site])
            is_bare[sites == site] = tree.query(pixels[sites == site])[0] > self.side_px / 4
        rows = np.column_stack([sites, pixels])[is_bare]
        by_class = [rows[channels[is_bare] == channel] for channel in np.unique(channels[is_bare])]
        self._bare_pools = [rows, *by_class] if by_class else []

    def drop_hints(self) -> None:
        """Give crops no hints from now on."""
        self.hints, self._bare_pools = None, []

    def draw_hinted(self, hold_out: bool) -> Crop:
        """Return a random crop of ground that has only hints, if there is any such."""
        if not self._bare_pools:
            return self.draw(hold_out)
        site, *pixel = self.rng.choice(self._bare_pools[self._pick_pool(len(self._bare_pools))])
        window = self._around(np.array(pixel), self.grids[site].whole)
        return self.read(site, window, hold_out).turned(Turn.random(self.rng))

    def place(self, pool: int | None = None) -> tuple[int, Window]:
        """Return a site and a window at random, around one of the evidence's anchors."""
        rows, cumulative = self._pools[self._pick_pool(len(self._pools)) if pool is None else pool]
        anchor = rows[np.searchsorted(cumulative, self.rng.random() * cumulative[-1])]
        site = int(self._anchors.sites[anchor])
        # Staying over the labelled extent spends no time on unlabelled pixels.
        return site, self._around(self._anchors.pixels[anchor], self._extents[site])

    def worth(self, count: int) -> int:
        """Return how many crops show as much as `count` of the usual size, but no more than it."""
        return min(math.ceil(count * (USUAL_CROP_PX / self.side_px) ** 2), count)

    def of_each_class(self, count: int) -> Iterator[Crop]:
        """Yield some crops around each class that is labelled."""
        for pool in range(1, len(self._pools)):
            yield from (self.read(*self.place(pool)) for _ in range(count))

    def validation_crops(self) -> list[Crop]:
        """Return the held-out blocks. A small labelled area has none to spare."""
        side = self.side_px
        return [
            self.read(site, Window(col * side, row * side, side, side))
            for site, col, row in self.held.tolist()
        ]

    def _pick_pool(self, count: int) -> int:
        """Choose the first pool, which has all anchors, or one of the others, each of a class."""
        return int(self.rng.integers(1, count)) if self.rng.random() < _BY_CLASS_SHARE else 0

    def _around(self, pixel: Array, extent: Window) -> Window:
        side, low = self.side_px, np.array(extent[:2])
        corner, high = pixel - self.rng.uniform(0.2, 0.8, 2) * side, low + extent[2:] - side
        col, row = np.clip(corner, np.minimum(low, high), np.maximum(low, high)).astype(int)
        return Window(int(col), int(row), side, side)


def _shares(anchors: Anchors, rows: Array) -> Array:
    """Return how often to draw each of some anchors: by area, but favouring the surest marks."""
    areas = anchors.areas_px[rows]
    surest = areas * (anchors.weights[rows] == anchors.weights.max())
    if not surest.any() or surest.sum() >= _SUREST_SHARE * areas.sum():
        return areas
    others = areas - surest
    return _SUREST_SHARE * surest / surest.sum() + (1 - _SUREST_SHARE) * others / others.sum()


def _trainable(
    legend: Legend, labelled_ids: Array, known_ids: Sequence[int], progress: Progress
) -> Legend:
    kept = legend.only([*np.unique(labelled_ids).tolist(), *known_ids] if len(labelled_ids) else [])
    if absent := [name for name in legend.names if name not in kept.names]:
        progress.warn(f"Not found on the imagery, so left out of the model: {', '.join(absent)}.")
    if len(kept) < 2:
        found = f"a single class, {kept.names[0]}" if len(kept) else "no class"
        raise UserError(
            f"The labels on the imagery hold {found}. Training needs two at least: label the "
            "ground around it too, or give COMPLETE_ZONES, whose unlabelled ground is background."
        )
    return kept
