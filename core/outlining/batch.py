"""Outline many prompts, choosing the scale for each and sharing chips between neighbours."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from ...progress import Progress
from .chips import SMALLEST_SIDE_PX, Chip, middle, span_px
from .encodings import Encodings
from .outliner import SIZE_PENALTY, Outline, Prompt, iou, outlines, whole

# SAM does best on an object that takes about this share of its chip's side.
_OBJECT_SHARE = 1 / 5
# A point does not say how large its object is, so a few are tried at every scale.
_TRIAL_POINTS = 5
_TRIAL_SIDES_PX = (SMALLEST_SIDE_PX, 4 * SMALLEST_SIDE_PX, 16 * SMALLEST_SIDE_PX)
_MARGIN = 0.12
_WIDER, _AGREEMENT_WEIGHT, _CUT_FACTOR = 4, 0.6, 0.7


class Outlined(NamedTuple):
    """What is kept of an outline. Its logits would take a megabyte for each prompt."""

    polygon: shapely.Geometry
    score: float


def outline_all(
    encodings: Encodings, prompts: Sequence[Prompt], progress: Progress
) -> list[Outlined | None]:
    """Return each prompt's outline, or None where there is no imagery or SAM finds nothing."""
    image = encodings.image.grid
    points = [prompt for prompt in prompts if not len(prompt.box)]
    usual_px = _usual_span_px(encodings, points, progress.stage(0, 0.1)) if points else 0
    sides = np.array(
        [
            side_for(max(span_px(image, prompt.positions), 0 if len(prompt.box) else usual_px))
            for prompt in prompts
        ]
    )
    centres = np.array([middle(prompt.positions) for prompt in prompts])
    # Prompts that share a cell share a chip, and come one after the other.
    cells = np.column_stack([sides, centres // (sides[:, None] * (1 - 2 * _MARGIN))])
    _, group_of = np.unique(cells, axis=0, return_inverse=True)
    order = np.argsort(group_of, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(group_of[order])) + 1)
    found: list[Outlined | None] = [None] * len(prompts)
    for group in progress.stage(0.1, 1).track(groups):
        chip = Chip.around(image, middle(centres[group]), sides[group[0]])
        for index in group:
            if outline := _outline(encodings, prompts[index], chip):
                found[index] = Outlined(outline.polygon, outline.score)
    return found


def side_for(span: float) -> int:
    """Return the side of the chip for an object this wide, from a ladder of doublings."""
    ideal = max(span / _OBJECT_SHARE / SMALLEST_SIDE_PX, 1)
    return int(SMALLEST_SIDE_PX * 2 ** round(math.log2(ideal)))


def _outline(encodings: Encodings, prompt: Prompt, chip: Chip) -> Outline | None:
    outline = (_best if len(prompt.box) else _agreed)(encodings, prompt, chip)
    if outline is None:
        return None
    outline = whole(encodings, prompt, outline)
    known = np.concatenate([outline.corners, prompt.positions])
    side_px = side_for(span_px(chip.image, known))
    if not len(prompt.box) and side_px < chip.side_px / 3:
        closer = _best(encodings, prompt, Chip.around(chip.image, middle(known), side_px))
        if closer is not None and not closer.is_cut:
            return closer
    return outline


def _agreed(encodings: Encodings, prompt: Prompt, close: Chip) -> Outline | None:
    """Look from near and from afar. A part seen close up is seldom also seen from afar."""
    wide = Chip.around(close.image, middle(close.bounds), _WIDER * close.side_px)
    near, far = (_offered(encodings, prompt, chip) for chip in (close, wide))

    def support(outline: Outline) -> float:
        others = far if outline in near else near
        agreement = max((float(iou(outline.polygon, o.polygon)) for o in others), default=0)
        sureness = outline.score * outline.crispness + _AGREEMENT_WEIGHT * agreement
        return (
            sureness * (_CUT_FACTOR if outline.is_cut else 1) / outline.polygon.area**SIZE_PENALTY
        )

    return max([*near, *far], key=support, default=None)


def _best(encodings: Encodings, prompt: Prompt, wanted: Chip) -> Outline | None:
    return next(iter(_offered(encodings, prompt, wanted)), None)


def _offered(encodings: Encodings, prompt: Prompt, wanted: Chip) -> list[Outline]:
    positions = prompt.positions
    if not wanted.holds(positions):
        wanted = Chip.around(wanted.image, middle(positions), wanted.side_px)
    encoding = encodings.get(
        wanted, lambda chip: chip.has_scale_of(wanted, 1.2) and chip.holds(positions, _MARGIN)
    )
    return outlines(encodings.sam, encoding, prompt)


def _usual_span_px(encodings: Encodings, prompts: Sequence[Prompt], progress: Progress) -> float:
    """Return the median size of the objects that SAM is surest of, over a few points."""
    image, spans = encodings.image.grid, []
    for prompt in progress.track(prompts[:: math.ceil(len(prompts) / _TRIAL_POINTS)]):
        chips = [Chip.around(image, middle(prompt.positions), side) for side in _TRIAL_SIDES_PX]
        tried = filter(None, (_best(encodings, prompt, chip) for chip in chips))
        surest = max(tried, key=lambda outline: (not outline.is_cut, outline.score), default=None)
        if surest is not None:
            spans.append(span_px(image, surest.corners))
    return float(np.median(spans)) if spans else 0.0
