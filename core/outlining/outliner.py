"""From clicks and a box to an outline. Positions are in the image's own pixels."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import shapely

from ..arrays import Array
from .chips import CHIP_PX, MASK_PX, Chip, middle, span_px
from .contours import contour, main_pieces
from .encodings import Encoding, Encodings, Sam

CELL_PX = CHIP_PX // MASK_PX
# SAM's codes for a prompt's points.
PADDING, EXCLUDED, INCLUDED, TOP_LEFT, BOTTOM_RIGHT = range(5)
# A mask that was cut off can stop a cell or two short of the chip's edge.
_EDGE_MARGIN = 2.5 / MASK_PX
_SAME_MASK_IOU = 0.93
_FEWEST_CELLS = 2
_GROWTH = 2.0
SIZE_PENALTY = 0.1


def _no_points() -> Array:
    return np.empty((0, 2))


@dataclass(frozen=True)
class Prompt:
    """(n, 2) points on the object, points off it, and none or two corners of a box around it."""

    included: Array = field(default_factory=_no_points)
    excluded: Array = field(default_factory=_no_points)
    box: Array = field(default_factory=_no_points)

    @property
    def positions(self) -> Array:
        """Every point, with the box's top left and bottom right corners last."""
        return np.concatenate([self.included, self.excluded, np.sort(self.box, axis=0)])

    @property
    def kinds(self) -> Array:
        """SAM's code for each of the positions."""
        corners = [TOP_LEFT, BOTTOM_RIGHT][: len(self.box)]
        return np.array([INCLUDED] * len(self.included) + [EXCLUDED] * len(self.excluded) + corners)


@dataclass(frozen=True, eq=False)
class Outline:
    """One of SAM's answers: a mask over a chip, and SAM's own estimate of its IoU."""

    chip: Chip
    logits: Array
    mask: Array
    score: float

    @cached_property
    def polygon(self) -> shapely.Geometry:
        """The outline, which is empty if SAM found nothing."""
        in_cells = contour(self.logits, self.mask)
        return shapely.transform(in_cells, lambda xy: self.chip.to_image(xy * CELL_PX))

    @property
    def crispness(self) -> float:
        """How little the mask would change under another threshold, from 0 to 1."""
        return np.count_nonzero(self.logits > 1) / (np.count_nonzero(self.logits > -1) + 1)

    @property
    def merit(self) -> float:
        """The score, lowered for a vague edge and, a little, for size: clicks mean objects."""
        return self.score * self.crispness / (np.count_nonzero(self.mask) + 1) ** SIZE_PENALTY

    @property
    def corners(self) -> Array:
        """The top left and bottom right of the outline."""
        return shapely.bounds(self.polygon).reshape(2, 2)

    @property
    def is_cut(self) -> bool:
        """Whether the object may go on beyond the chip."""
        return not self.chip.holds(self.corners, _EDGE_MARGIN)


def outlines(sam: Sam, encoding: Encoding, prompt: Prompt) -> list[Outline]:
    """Return the distinct objects that a prompt may mean, the likeliest first."""
    chip, kinds = encoding.chip, prompt.kinds
    logits, scores = sam.decode(encoding.features, chip.from_image(prompt.positions), kinds)
    valid = encoding.picture.valid[CELL_PX // 2 :: CELL_PX, CELL_PX // 2 :: CELL_PX]
    clicks, refusals = (
        (chip.from_image(points) / CELL_PX).astype(int).clip(0, MASK_PX - 1)
        for points in (prompt.included, prompt.excluded)
    )
    found = [
        Outline(chip, plane, main_pieces((plane > 0) & valid, clicks), float(score))
        for plane, score in zip(logits, scores, strict=True)
    ]

    def merit(index: int) -> tuple[int, bool, float]:
        outline = found[index]
        obeyed = outline.mask[*clicks.T[::-1]].sum() - outline.mask[*refusals.T[::-1]].sum()
        return obeyed, index == 0, outline.merit

    # The first mask answers a prompt that leaves no doubt, which one click never is.
    ranked = sorted(range(len(kinds) == 1, len(found)), key=merit, reverse=True)
    distinct: list[Outline] = []
    for outline in (found[index] for index in ranked):
        if np.count_nonzero(outline.mask) >= _FEWEST_CELLS and all(
            mask_iou(outline.mask, other.mask) < _SAME_MASK_IOU for other in distinct
        ):
            distinct.append(outline)
    return distinct


def widenings(encodings: Encodings, prompt: Prompt, outline: Outline) -> Iterator[Outline]:
    """Yield an outline from ever wider chips, until none of it is cut off."""
    image, side_px = outline.chip.image, outline.chip.side_px / _GROWTH
    while outline.is_cut:
        known = np.concatenate([outline.corners, prompt.positions])
        # The first new chip need only be centred on the object. Later ones must grow.
        side_px = max(_GROWTH * side_px, _GROWTH * span_px(image, known))
        encoding = encodings.get(Chip.around(image, middle(known), side_px))
        outline = same_object(encodings.sam, encoding, prompt, outline) or outline
        yield outline
        if encoding.chip.holds(np.array([[0, 0], [image.width, image.height]])):
            return


def whole(encodings: Encodings, prompt: Prompt, outline: Outline) -> Outline:
    """Return an outline with nothing cut off."""
    return [outline, *widenings(encodings, prompt, outline)][-1]


def same_object(sam: Sam, encoding: Encoding, prompt: Prompt, earlier: Outline) -> Outline | None:
    """Return the outline on another chip that best matches an earlier one, where that was seen."""
    seen = shapely.box(*earlier.chip.bounds.ravel())
    return max(
        outlines(sam, encoding, prompt),
        key=lambda outline: iou(outline.polygon & seen, earlier.polygon),
        default=None,
    )


def iou(first: shapely.Geometry, second: shapely.Geometry) -> Array:
    """Return the intersection over union of polygons, or of arrays of them."""
    shared = shapely.area(shapely.intersection(first, second))
    return shared / np.maximum(shapely.area(first) + shapely.area(second) - shared, 1e-12)


def mask_iou(first: Array, second: Array) -> float:
    """Return the intersection over union of two masks, which are not both empty."""
    return np.count_nonzero(first & second) / np.count_nonzero(first | second)
