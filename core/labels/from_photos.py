"""Folders of photos and of their labels, as imagery and evidence of a bounded size."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..geo.grid import Grid, Window
from ..photos.imagery import open_or_skip
from ..photos.pairing import (
    MAP_ENDING,
    NAMING,
    Named,
    named_class_rasters,
    named_photos,
    pair,
    some_of,
)
from ..photos.store import RasterStore
from ..raster.classmap import ClassRaster
from ..raster.imagery import Imagery
from .sites import LabelSources

# These bound the wait before training, and the decoded copies to about 1.5 GB.
MAX_PHOTOS = 1000
MAX_READ_PX = 4_000_000_000
MAX_KEPT_PX = 500_000_000
_UNLABELLED_PX = 2_000_000
_SEARCH_STRIDE = 4


class PhotoSet:
    """Photos, each with the class rasters that bear its name, from the lowest layer up."""

    def __init__(
        self, sources: Sequence[str], labels: Sequence[str], seed: int, progress: Progress
    ) -> None:
        self._rng = np.random.default_rng(seed)
        in_order = len(sources) == len(labels)
        photos = [p for n, source in enumerate(sources) for p in named_photos(source, n * in_order)]
        self._labels: dict[Named, list[Named]] = defaultdict(list)
        for position, source in enumerate(labels):
            self._add(photos, source, position * in_order, progress)
        masks = {label.path for stack in self._labels.values() for label in stack}
        self._bare = [p for p in photos if p not in self._labels and p.path not in masks]
        if self._bare:
            progress.info(
                f"Photos without labels, left out: {len(self._bare):,} ({some_of(self._bare)})."
            )

    def labelled(
        self, bands: str | None, store: RasterStore, progress: Progress
    ) -> tuple[list[Imagery], LabelSources]:
        """Decode the photos to train on, and open their labels."""
        chosen = self._choose(store, progress.stage(0, 0.3))
        share = min(MAX_KEPT_PX / sum(stack[0].grid.whole.area for _, stack in chosen), 1)
        images: list[Imagery] = []
        layers, owners = [], []
        for photo, stack in progress.stage(0.3, 1).track(chosen):
            if image := open_or_skip(photo.path, bands, progress):
                for raster in stack:
                    raster.lay_on(image)
                    layers.append(raster)
                    owners.append(len(images))
                images.append(store.imagery(image, self._labelled_part(image, stack[-1], share)))
        if not images:
            raise UserError("None of the labelled photos can be used. The warnings say why.")
        self._report(len(images), len(chosen), share, progress)
        return images, LabelSources(layers, owners=owners)

    def unlabelled(
        self, bands: str | None, store: RasterStore, progress: Progress
    ) -> Iterator[Imagery]:
        """Yield a part of each photo that has no labels, in a random order."""
        for index in self._rng.permutation(len(self._bare)):
            if image := open_or_skip(self._bare[index].path, bands, progress):
                grid = image.grid
                col, row = self._rng.random(2) * (grid.width, grid.height)
                part = _part_around(col, row, _UNLABELLED_PX / grid.whole.area, grid)
                if image.valid(part).any():
                    yield store.imagery(image, part)

    def _add(self, photos: Sequence[Named], source: str, position: int, progress: Progress) -> None:
        pairs = pair(photos, named_class_rasters(source, position))
        if not pairs.labels:
            raise UserError(f"No class raster in LABELS ({source}) has a photo's name. {NAMING}")
        for photo, label in pairs.labels.items():
            self._labels[photo].append(label)
        photo_paths = {photo.path for photo in photos}
        if strays := [label for label in pairs.left_over if label.path not in photo_paths]:
            progress.warn(f"Labels without a photo, left out: {len(strays):,} ({some_of(strays)}).")

    def _choose(
        self, store: RasterStore, progress: Progress
    ) -> list[tuple[Named, list[ClassRaster]]]:
        """Pick photos at random, up to the limits. Those with real labels go first."""
        photos = list(self._labels)
        photos = [photos[index] for index in self._rng.permutation(len(photos))]
        photos.sort(key=lambda photo: all(f.ending == MAP_ENDING for f in self._labels[photo]))
        chosen, read_px = [], 0
        for photo in progress.track(photos[:MAX_PHOTOS]):
            stack = [store.labels(label.path) for label in self._labels[photo]]
            chosen.append((photo, stack))
            read_px += stack[0].grid.whole.area
            if read_px >= MAX_READ_PX:
                break
        return chosen

    def _labelled_part(self, image: Imagery, labels: ClassRaster, share: float) -> Window:
        """Return a share of an image, around a pixel of a class that is picked at random."""
        if share == 1 or not (ids := labels.sample(image.grid.coarsened(_SEARCH_STRIDE))).any():
            return _part_around(0, 0, share, image.grid)
        cells = np.argwhere(ids == self._rng.choice(np.unique(ids[ids > 0])))
        row, col = cells[self._rng.choice(len(cells))] * _SEARCH_STRIDE
        return _part_around(col, row, share, image.grid)

    def _report(self, used: int, chosen: int, share: float, progress: Progress) -> None:
        progress.info(f"Labelled photos used: {used:,} of {len(self._labels):,}.")
        if chosen < len(self._labels):
            progress.warn(
                f"Training reads at most {MAX_PHOTOS:,} photos or {MAX_READ_PX / 1e6:,.0f} "
                "megapixels. They are picked at random, those with real labels first."
            )
        if share < 1:
            progress.warn(
                f"Training keeps at most {MAX_KEPT_PX / 1e6:,.0f} megapixels of photos, "
                f"so it uses {share:.0%} of each, around its labels."
            )


def _part_around(col: float, row: float, share: float, grid: Grid) -> Window:
    """Return a window inside a grid that has a share of its area and holds a position."""
    width, height = (math.ceil(n * math.sqrt(min(share, 1))) for n in (grid.width, grid.height))
    left = min(max(int(col) - width // 2, 0), grid.width - width)
    top = min(max(int(row) - height // 2, 0), grid.height - height)
    return Window(left, top, width, height)
