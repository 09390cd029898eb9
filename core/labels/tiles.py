"""The papers' training sets: a lattice of tiles, split by site and sampled by their target."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import name_key
from ..geo.grid import Window
from .anchors import ANCHOR_STRIDE
from .crop import Crop
from .sampling import CropSource
from .sites import BACKGROUND

POSITIVE_SHARE = 0.2
_VALIDATION_SHARE = 1 / 8
_FEWEST_SITES_TO_SPLIT = 3
_MOST_VALIDATION_TILES = 256


class Tile(NamedTuple):
    """A window of a site, and whether the held-out blocks' labels are hidden in it."""

    site: int
    window: Window
    hides_held: bool


class TileSet:
    """Training and validation tiles. `targets` are all channels but the background's."""

    def __init__(
        self, crops: CropSource, overlaps: bool, named_sites: str | None, progress: Progress
    ) -> None:
        self.crops, self._span = crops, 2 if overlaps else 1
        self._block_px = crops.side_px // self._span
        self._counts = [dict(self._count_blocks(site)) for site in range(len(crops.sites))]
        totals = np.array([sum(c.values(), np.zeros(len(crops.legend))) for c in self._counts])
        background = crops.legend.find(BACKGROUND)
        self.background = (
            crops.legend.classes.index(background) if background else int(totals.sum(0).argmax())
        )
        self.targets = [n for n in range(len(crops.legend)) if n != self.background]

        names = [site.imagery.name for site in crops.sites]
        held = _named(named_sites, names, totals) if named_sites else _spare_sites(totals)
        if held:
            crops.held = crops.held[:0]
            progress.info(f"Validating on {', '.join(names[site] for site in held)}.")
        self.training, self._shares = self._training_tiles(set(range(len(names))) - set(held))
        self.validation = self._validation_tiles(held, progress)
        self._is_positive = self._positives(progress)

    def read(self, tile: Tile) -> Crop:
        """Return a tile's pixels and labels."""
        return self.crops.read(*tile)

    def epoch(self, negatives: int | None, fewest: int, rng: np.random.Generator) -> list[Tile]:
        """Return an epoch's tiles: all, or each positive one and so many others for each.

        A tiny set is drawn again and again, up to `fewest`, or an epoch would teach nothing.
        """
        positive, negative = np.flatnonzero(self._is_positive), np.flatnonzero(~self._is_positive)
        drawn: list[int] = []
        while len(drawn) < fewest:
            wanted = None if negatives is None else negatives * len(positive)
            drawn += rng.permutation([*positive, *rng.permutation(negative)[:wanted]]).tolist()
        return [self.training[index] for index in drawn]

    def _count_blocks(self, site: int) -> Iterator[tuple[tuple[int, int], Array]]:
        """Yield the column and row of each labelled block, and its cells of each class."""
        grid, evidence, side = (
            self.crops.grids[site],
            self.crops.sites[site].evidence,
            self._block_px,
        )
        parts = (part for layer in evidence.layers for part in layer.tiles(grid, side))
        blocks = {block for part in parts for block in part.blocks(side)}
        for col, row in sorted(blocks):
            part = grid.part(Window(col * side, row * side, side, side).clipped(grid.whole))
            ids = evidence.pixels(part.coarsened(ANCHOR_STRIDE)).ids
            if (counts := np.bincount(ids.ravel(), minlength=256)[self.crops.legend.ids]).any():
                yield (col, row), counts

    def _training_tiles(self, sites: set[int]) -> tuple[list[Tile], Array]:
        held, span = {tuple(block) for block in self.crops.held.tolist()}, self._span
        cells: dict[Tile, Array] = {}
        for site in sorted(sites):
            grid = self.crops.grids[site]
            last = [max(math.ceil(n / self._block_px) - span, 0) for n in (grid.width, grid.height)]
            for block, counts in self._counts[site].items():
                if (site, *(n // span for n in block)) not in held:
                    starts = (
                        range(max(n - span + 1, 0), min(n, end) + 1)
                        for n, end in zip(block, last, strict=True)
                    )
                    for col, row in product(*starts):
                        tile = self._tile(site, col, row, hides_held=True)
                        cells[tile] = cells.get(tile, 0) + counts
        return list(cells), np.array(list(cells.values())) * (
            ANCHOR_STRIDE / self.crops.side_px
        ) ** 2

    def _validation_tiles(self, sites: Sequence[int], progress: Progress) -> list[Tile]:
        held, span = {tuple(block) for block in self.crops.held.tolist()}, self._span
        cells: dict[Tile, Array] = {}
        for site, blocks in enumerate(self._counts):
            for (col, row), counts in blocks.items():
                if site in sites or (site, col // span, row // span) in held:
                    tile = self._tile(site, col - col % span, row - row % span, hides_held=False)
                    cells[tile] = cells.get(tile, 0) + counts
        # Thinning in this order keeps the targets' share.
        tiles = sorted(cells, key=lambda tile: -cells[tile][self.targets].sum())
        tiles = tiles[:: max(math.ceil(len(tiles) / _MOST_VALIDATION_TILES), 1)]
        seen = sum((cells[tile] for tile in tiles), np.zeros(len(self.crops.legend)))
        # Otherwise a model that never finds such a class would be judged the best.
        if len(unseen := np.flatnonzero((seen == 0) & self._shares.any(axis=0))):
            names = ", ".join(self.crops.legend.names[channel] for channel in unseen)
            progress.warn(f"There is no {names} to hold out, so training tiles help to validate.")
            tiles += [self.training[n] for n in np.unique(self._shares[:, unseen].argmax(axis=0))]
        return tiles

    def _positives(self, progress: Progress) -> Array:
        shares = self._shares[:, self.targets]
        is_positive = shares.sum(axis=1) > POSITIVE_SHARE
        for channel, own in zip(self.targets, shares.T, strict=True):
            if own.any() and not own[is_positive].any():
                is_positive |= own > own.max() / 2
                progress.info(
                    f"{self.crops.legend.names[channel]} covers at most {own.max():.2%} of a tile, "
                    "so tiles with half of that count as positive."
                )
        return is_positive if is_positive.any() else ~is_positive

    def _tile(self, site: int, col: int, row: int, hides_held: bool) -> Tile:
        side = self.crops.side_px
        return Tile(
            site, Window(col * self._block_px, row * self._block_px, side, side), hides_held
        )


def _named(text: str, names: Sequence[str], totals: Array) -> list[int]:
    keys = [{name_key(name), name_key(name.rpartition(".")[0])} for name in names]
    held: set[int] = set()
    for part in filter(str.strip, text.replace(";", ",").split(",")):
        matches = {site for site, own in enumerate(keys) if name_key(part) in own}
        if not matches:
            raise UserError(
                f"VALIDATION_SITES names '{part.strip()}', which is not one of the labelled "
                f"images: {', '.join(names[:20])}."
            )
        held |= matches
    if (totals.any(axis=0) & ~np.delete(totals, list(held), axis=0).any(axis=0)).any():
        raise UserError("VALIDATION_SITES hold all the labels of a class, leaving none to learn.")
    return sorted(held)


def _spare_sites(totals: Array) -> list[int]:
    """Choose sites with as many classes as possible, leaving most of each class to train on."""
    if len(totals) < _FEWEST_SITES_TO_SPLIT:
        return []
    held: list[int] = []
    for site in np.argsort(-np.count_nonzero(totals, axis=1), kind="stable").tolist():
        if len(held) >= _VALIDATION_SHARE * len(totals):
            break
        if totals[site].any() and (totals[[*held, site]].sum(0) <= totals.sum(0) / 2).all():
            held.append(site)
    return held
