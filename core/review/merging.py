"""Lay annotations and decisions over existing labels, as one raster of evidence."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...progress import Progress
from ..geo.grid import Grid, Window
from ..labels.evidence import Evidence, LabelLayer, Marks
from ..labels.layers import PolygonLayer, RejectionLayer
from ..raster.classmap import BLOCK_PX
from ..raster.writing import evidence_writer
from .confidence import Confidence
from .notes import Notes


class Trusted:
    """Existing labels with less weight than a user's own, and none where a model doubted them."""

    def __init__(
        self, layer: LabelLayer, weight: float, confidence: Confidence | None, least: float
    ) -> None:
        self.layer, self._weight = layer, np.float32(weight)
        self._confidence, self._least = confidence, least

    def marks(self, grid: Grid) -> Marks:
        """Return the marks at a grid's pixel centres."""
        ids, weights = self.layer.marks(grid)
        weights = np.where(weights > 0, weights * self._weight, weights)
        if self._confidence is not None:
            weights = weights * ~(self._confidence.sample(grid) < self._least)
        return Marks(ids, weights)

    def tiles(self, grid: Grid, side_px: int) -> list[Window]:
        """Return the tiles of a grid that may hold marks."""
        return self.layer.tiles(grid, side_px)


def write_merged(
    path: Path, grid: Grid, existing: Sequence[LabelLayer], notes: Notes, progress: Progress
) -> None:
    """Write each pixel's class, its weight, and the classes that it is not."""
    evidence = Evidence([*existing, *notes.layers])
    rejection_count = _count_rejections(evidence, grid)
    with evidence_writer(path, grid, notes.legend, rejection_count) as writer:
        for window in progress.track(grid.whole.tiles(BLOCK_PX)):
            ids, weights, rejected, _ = evidence.combine(grid.part(window))
            if ids.any() or rejected.any():
                percent = np.ceil(weights * 100 - 1e-3).clip(0, 100).astype(np.uint8)
                padding = np.zeros((rejection_count - len(rejected), *ids.shape), np.uint8)
                writer.write(window, np.stack([ids, rejected[0], percent, *rejected[1:], *padding]))


def _count_rejections(evidence: Evidence, grid: Grid) -> int:
    """Return the most classes that are rejected at one pixel, and at least 1."""
    layers = [layer.layer if isinstance(layer, Trusted) else layer for layer in evidence.layers]
    rejecting = [
        layer
        for layer in layers
        if isinstance(layer, RejectionLayer)
        or (isinstance(layer, PolygonLayer) and (layer.weights < 0).any())
    ]
    if len(rejecting) < 2:
        return 1
    windows = {window for layer in rejecting for window in layer.tiles(grid, BLOCK_PX // 2)}
    stacks = (Evidence(rejecting).combine(grid.part(window)).rejected_ids for window in windows)
    return max(map(len, stacks), default=1)
