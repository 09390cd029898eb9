"""Refine the labels of one encoded chip."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import ndimage

from ..arrays import Array
from ..outlining.outliner import mask_iou
from .groups import split_then_merge
from .prompts import excavate, similar_cells

# Logits are cut off here, so that two tiles' opinions weigh alike where they are blended.
SURE = 4.0
# SAM draws nothing smaller well, so specks keep their label.
_FEWEST_CELLS = 12
_SETTLED_IOU = 0.97
# Given a mask, SAM draws borders in steps the size of its embedding's cells.
_SMOOTHING_CELLS = 1.5


class MaskSam(Protocol):
    """Segment Anything, taking a mask among its prompts."""

    def encode(self, pixels: Array) -> Sequence[Array]:
        """Turn a chip's (3, rows, cols) bytes into (1, channels, n, n) maps, the coarsest last."""

    def redraw(
        self, features: Sequence[Array], at: Array, kinds: Array, logits: Array
    ) -> tuple[Array, Array]:
        """Return three masks' logits and scores, for (n, 2) positions and a rough mask."""


@dataclass(frozen=True)
class RefinerSettings:
    """How far SAM may go."""

    tile_px: int
    iterations: int
    box_margin: float
    min_iou: float


def class_logits(
    sam: MaskSam, features: Sequence[Array], mask: Array, valid: Array, settings: RefinerSettings
) -> Array:
    """Return how surely each cell belongs to a class, given the cells that were labelled so."""
    logits, kept = np.full(mask.shape, -SURE, np.float32), mask.copy()
    for group in split_then_merge(mask, _FEWEST_CELLS):
        redrawn = _redrawn(sam, features, group, valid, settings)
        if redrawn is not None:
            np.maximum(logits, redrawn, out=logits)
            kept &= ~group
    logits[kept] = SURE
    return ndimage.gaussian_filter(logits.clip(max=SURE), _SMOOTHING_CELLS)


def _redrawn(
    sam: MaskSam, features: Sequence[Array], rough: Array, valid: Array, settings: RefinerSettings
) -> Array | None:
    """Return SAM's last answer that is still the same object, if there is one."""
    mask, answer = rough, None
    for _ in range(settings.iterations):
        similar = similar_cells(features[-1][0], mask) if settings.box_margin else None
        prompt, logits = excavate(mask, similar, settings.box_margin)
        candidates, scores = sam.redraw(features, prompt.positions, prompt.kinds, logits)
        best = candidates[scores.argmax()]
        earlier, mask = mask, (best > 0) & valid
        if not mask.any() or mask_iou(mask, rough) < settings.min_iou:
            break
        answer = best
        if mask_iou(mask, earlier) >= _SETTLED_IOU:
            break
    return answer
