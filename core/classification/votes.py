"""Pseudo-labels by majority: each sliding window votes for one class on its pixels."""

import math
from dataclasses import dataclass

import numpy as np

from ...errors import UserError
from ..arrays import Array
from ..geo.grid import Grid, Window
from .windows import Lattice


@dataclass(frozen=True)
class Voting:
    """Windows of one size, each of which votes on a square in its middle."""

    window_px: int
    voting_px: int
    stride_px: int

    @classmethod
    def of(cls, window_px: int, overlap: float, assignment: str) -> Voting:
        """Derive the stride from the overlap of the voting squares."""
        voting_px = window_px if assignment == "whole" else window_px // 2
        stride_px = math.floor(round((1 - overlap) * voting_px, 6))
        if not stride_px:
            raise UserError(f"With an OVERLAP of {overlap}, windows this small would not move.")
        return cls(window_px, voting_px, stride_px)

    def starts(self, length_px: int) -> Array:
        """Return where the windows start along an axis, so that border pixels get every vote."""
        squares = np.arange(self.stride_px - self.voting_px, length_px, self.stride_px)
        return squares - (self.window_px - self.voting_px) // 2

    def voters(self, first_px: int, count: int) -> tuple[Array, Array]:
        """Return for each of a run of pixels its first window, and the one after its last."""
        pixels = np.arange(first_px, first_px + count)
        return pixels // self.stride_px, (pixels + self.voting_px) // self.stride_px


class Votes:
    """The vote of every window on an image."""

    def __init__(self, grid: Grid, voting: Voting, side_px: int, ids: list[int]) -> None:
        """`side_px` is a window's size as the classifier gets it."""
        self._voting, self._ids = voting, np.array(ids, np.uint8)
        scale = side_px / voting.window_px
        cols, rows = (np.rint(voting.starts(n) * scale).astype(int) for n in grid.shape[::-1])
        self.lattices = [Lattice(grid, scale, side_px, cols, rows)]
        self._winners, self._weights = np.zeros((2, len(rows), len(cols)), np.uint8)

    def opinion(self, valid: Array, outputs: list[Array]) -> Array:
        """Return a window's vote. It counts by how much of it is imagery, not padding or nodata."""
        weight = math.ceil(255 * np.count_nonzero(valid) / valid.size)
        return np.array([outputs[0].argmax(), weight], np.uint8)

    def add(self, lattice: int, row: int, col: int, opinion: Array) -> None:
        """Record one window."""
        self._winners[row, col], self._weights[row, col] = opinion

    def labels(self, tile: Window) -> tuple[Array, Array]:
        """Return each pixel's class, the lowest id on a tie, and its share of the votes."""
        (top, bottom), down = _distinct(*self._voting.voters(tile.row, tile.height))
        (left, right), across = _distinct(*self._voting.voters(tile.col, tile.width))
        part = np.s_[top[0] : bottom[-1], left[0] : right[-1]]
        best, total = np.zeros((2, len(top), len(left)), np.int64)
        winner = np.zeros(best.shape, np.uint8)
        for column in np.unique(self._winners[part]):
            weights = self._weights[part] * (self._winners[part] == column)
            sums = np.pad(weights.cumsum(0, np.int64).cumsum(1), ((1, 0), (1, 0)))
            sums = sums[bottom - top[0]] - sums[top - top[0]]
            votes = sums[:, right - left[0]] - sums[:, left - left[0]]
            winner[votes > best] = self._ids[column]
            best, total = np.maximum(best, votes), total + votes
        share = (best / np.maximum(total, 1)).astype(np.float32)
        return winner[down][:, across], share[down][:, across]


def _distinct(first: Array, after: Array) -> tuple[Array, Array]:
    """Return the (2, n) different ranges of windows, and which of them each pixel has."""
    ranges, which = np.unique(np.stack([first, after]), axis=1, return_inverse=True)
    return ranges, which.ravel()
