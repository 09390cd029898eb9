"""Mapping an orthomosaic tile by tile."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.arrays import Array
from ...core.classification.pictures import Colours, as_image
from ...core.geo.grid import Grid, Window
from ...core.parallel import BlockRunner
from ...core.raster.writing import probability_writer
from ...core.tiles.filters import is_usable
from ...errors import UserError
from ...progress import Progress
from .classifier import Classifier

# That is 45 km² of the usual tiles.
MAX_TILES = 20_000_000
_BLOCK_TILES = 128


@dataclass(frozen=True)
class TileScorer:
    """Classifies a block of tiles. `tiles` is a grid with a cell for each."""

    colours: Colours
    tiles: Grid
    classifier: Classifier
    max_blank: float
    progress: Progress

    def __call__(self, block: Window) -> list[Array]:
        """Return (classes, rows, cols) scores, with NaN for blank tiles."""
        classes = len(self.classifier.card.classes)
        scores = np.full((classes, block.height, block.width), np.nan, np.float32)
        for cells, (found, *_) in self.classifier.network.outputs(
            self._pictures(block), self.progress
        ):
            scores[:, *np.transpose(cells)] = found.T
        return [scores]

    def _pictures(self, block: Window) -> Iterator[tuple[tuple[int, int], Array]]:
        view, corners = self.classifier.view, self.tiles.to_world(np.array([[0, 0], [1, 1]]))
        tile_px = np.diff(self.colours.grid.to_pixels(corners, None), axis=0)
        for row, col in np.ndindex(block.height, block.width):
            box_px = np.add((block.col + col, block.row + row), [[0], [1]]) * tile_px
            picture = self.colours.cut(box_px.ravel(), view.least_px)
            if is_usable(picture, self.max_blank):
                yield (row, col), view.of(as_image(picture.pixels))


def write_tile_scores(path: Path, scorer: TileScorer, run: BlockRunner) -> int:
    """Write a cell per tile and a band per class, and return how many tiles were classified."""
    tiles, count = scorer.tiles, 0
    if tiles.whole.area > MAX_TILES:
        raise UserError(f"That is over {MAX_TILES:,} tiles. Raise TILE_SIZE, which is in metres.")
    # Along rows, so that a striped image is decoded once.
    blocks = tiles.whole.tiles(_BLOCK_TILES, max(_BLOCK_TILES // tiles.width, 1))
    with (
        probability_writer(path, tiles, scorer.classifier.card.classes) as writer,
        closing(run(scorer, blocks, 1)) as results,
    ):
        for block, (scores,) in zip(scorer.progress.track(blocks), results, strict=True):
            writer.write(block, scores)
            count += int(np.count_nonzero(~np.isnan(scores[0])))
        if not count:
            raise UserError(
                f"Every tile of {scorer.colours.imagery.name} is over {scorer.max_blank:.0%} "
                "nodata, black or white. Check TILE_SIZE, or raise MAX_BLANK."
            )
    return count
