"""Labelling every pixel of an image with a classifier of whole pictures."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array
from ...core.classification.patches import PatchScores
from ...core.classification.pictures import Colours
from ...core.classification.view import USUAL_SIDE_PX, whole_patches_px
from ...core.classification.votes import Votes, Voting
from ...core.geo.grid import Grid
from ...core.parallel import BlockRunner, in_order
from ...core.raster.classmap import BLOCK_PX
from ...core.raster.imagery import Imagery
from ...core.raster.room import require_room
from ...core.raster.writing import class_writer, in_steps, probability_writer
from ...errors import UserError
from ...progress import Progress
from ..inference.segmentation import MapFiles
from .classifier import Classifier

# Months of work on a laptop, which is surely a mistake in the settings.
MAX_WINDOWS = 500_000_000
# About fifteen seconds of work on two cores.
_BLOCK_INPUT_PX = 2**24


@dataclass(frozen=True)
class PseudoLabelSettings:
    """How an image is shown to the classifier; None means: work it out."""

    window: int | None
    method: str
    overlap: float
    assignment: str
    min_confidence: float


class WindowScorer:
    """Classifies the windows of an image. A block is a range of all its lattices' rows."""

    def __init__(
        self,
        imagery: Imagery,
        classifier: Classifier,
        settings: PseudoLabelSettings,
        progress: Progress,
    ) -> None:
        self.colours, self.classifier, self.settings = Colours(imagery), classifier, settings
        classifier.card.classes.require_byte_ids()
        classifier.card.prepare_colours(imagery, progress)
        self.tally, self.progress = _tally(imagery.grid, classifier, settings, progress), progress
        lattices, self._reached = self.tally.lattices, 0
        self._rows = [(n, row) for n, own in enumerate(lattices) for row in range(len(own.rows))]
        size = math.ceil(_BLOCK_INPUT_PX / lattices[0].side_px ** 2 / len(lattices[0].cols))
        every = range(len(self._rows))
        self.blocks = [every[first : first + size] for first in every[::size]]

    def __call__(self, block: range) -> list[Array]:
        """Return the lattice, row and column of each window that has data, and its opinion."""
        places, opinions = [], []
        for keys, outputs in self.classifier.network.outputs(self._squares(block), self.progress):
            for position, (place, valid) in enumerate(keys):
                places.append(place)
                opinions.append(self.tally.opinion(valid, [output[position] for output in outputs]))
        return [np.array(places), np.array(opinions)]

    def reach(self, rows: int) -> None:
        """Report that so many rows are done, here or elsewhere."""
        self._reached = max(self._reached, rows)
        self.progress.update(0.95 * self._reached / len(self._rows))

    def _squares(self, block: range) -> Iterator[tuple[tuple[tuple[int, int, int], Array], Array]]:
        for number in block:
            lattice, row = self._rows[number]
            for col, valid, pixels in self.tally.lattices[lattice].squares(self.colours, row):
                yield ((lattice, row, col), valid), pixels
            self.reach(number)


def write_pseudolabels(
    scorer: WindowScorer, files: MapFiles, run: BlockRunner = in_order
) -> tuple[int, int]:
    """Write the classes and their confidence. Return how many pixels have data, and a label."""
    imagery, tally, settings = scorer.colours.imagery, scorer.tally, scorer.settings
    legend, progress = scorer.classifier.card.classes, scorer.progress
    require_room(files.classes, imagery.grid.whole.area, imagery, bool(files.confidence))
    with closing(run(scorer, scorer.blocks, 1)) as results:
        for block, (places, opinions) in zip(scorer.blocks, results, strict=True):
            for (lattice, row, col), opinion in zip(places.tolist(), opinions, strict=True):
                tally.add(lattice, row, col, opinion)
            scorer.reach(block.stop)

    valid_px = labelled_px = 0
    with ExitStack() as stack:
        classes = stack.enter_context(class_writer(files.classes, imagery.grid, legend))
        if files.confidence:
            confidences = stack.enter_context(probability_writer(files.confidence, imagery.grid))
        for tile in progress.stage(0.95, 1).track(imagery.grid.whole.tiles(BLOCK_PX)):
            if (valid := imagery.valid(tile)).any():
                labels, confidence = tally.labels(tile)
                labels *= valid & (confidence >= settings.min_confidence)
                classes.write(tile, labels)
                if files.confidence:
                    confidences.write(tile, in_steps(confidence, valid))
                valid_px += int(np.count_nonzero(valid))
                labelled_px += int(np.count_nonzero(labels))
    return valid_px, labelled_px


def _tally(
    grid: Grid, classifier: Classifier, settings: PseudoLabelSettings, progress: Progress
) -> Votes | PatchScores:
    window_px = settings.window or _usual_window_px(grid, classifier)
    side_px, ids = classifier.side_for(window_px), classifier.card.classes.ids
    if settings.method != "windows" and classifier.has_patches:
        progress.info(f"Classifying the patches of {window_px} px windows, in two passes.")
        return PatchScores(grid, window_px, side_px, ids)
    if settings.method == "shared":
        raise UserError("METHOD=shared needs a DINOv2 classifier. Use windows with this one.")
    if classifier.view.width_px != classifier.view.height_px and not classifier.has_patches:
        raise UserError("This classifier takes oblong pictures, but windows are square.")
    voting = Voting.of(window_px, settings.overlap, settings.assignment)
    if grid.whole.area / voting.stride_px**2 > MAX_WINDOWS:
        raise UserError(f"That is over {MAX_WINDOWS:,} windows. Raise WINDOW, or lower OVERLAP.")
    progress.info(f"Voting with {window_px} px windows, {voting.stride_px} px apart.")
    return Votes(grid, voting, side_px, ids)


def _usual_window_px(grid: Grid, classifier: Classifier) -> int:
    """Return the size of the classifier's own examples, if they were tiles or small."""
    side_px, resolution_m = classifier.view.width_px, classifier.card.resolution_m
    if resolution_m and (pixel_m := grid.pixel_size_m()):
        return max(round(side_px * resolution_m / np.mean(pixel_m)), 2)
    is_small = classifier.has_patches and side_px < whole_patches_px(USUAL_SIDE_PX)
    return side_px if is_small else USUAL_SIDE_PX
