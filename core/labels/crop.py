"""One training example, and the ways in which it is varied."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..raster.imagery import FILL, Picture, as_unit


class Turn(NamedTuple):
    """One of a square's eight flips and quarter turns."""

    step_x: int
    step_y: int
    transposes: bool

    @classmethod
    def random(cls, rng: np.random.Generator) -> Turn:
        """Pick one."""
        flip_x, flip_y, transposes = rng.random(3) < 0.5
        return cls(-1 if flip_x else 1, -1 if flip_y else 1, transposes)

    def apply(self, plane: Array) -> Array:
        """Turn (..., rows, cols) values."""
        flipped = plane[..., :: self.step_y, :: self.step_x]
        return flipped.swapaxes(-1, -2) if self.transposes else flipped


class Crop(NamedTuple):
    """A square of imagery and its evidence. Classes are channels here, with -1 for none.

    Evidence is per cell of the network's output. `prior` holds interpolated scores
    for the cells that have no label, and 0 elsewhere. `hints` holds the guide's
    probabilities likewise. `points` samples each scored area, from -1 to 1 across the crop.
    """

    pixels: Array  # (bands, side, side), in 0..1
    valid: Array  # (cells, cells)
    labels: Array
    weights: Array
    rejected: Array
    rejected_weights: Array
    prior: Array  # (classes, cells, cells)
    hints: Array  # (classes, cells, cells)
    points: Array  # (areas, points, 2)
    scores: Array  # (areas, classes)

    @property
    def has_evidence(self) -> bool:
        """Whether there is anything to learn from."""
        return bool(self.weights.any() or self.rejected_weights.any() or self.prior.any())

    def turned(self, turn: Turn) -> Crop:
        """Return the crop flipped or turned."""
        points = self.points * np.array(turn[:2], np.float32)
        points = points[..., ::-1] if turn.transposes else points
        return Crop._make([*map(turn.apply, self[:-2]), points, self.scores])


def with_one_side_blanked(picture: Picture, rng: np.random.Generator) -> Picture:
    """Turn one side into nodata, as at the edge of a flight."""
    axis, angle = np.linspace(-1, 1, len(picture.valid)), rng.uniform(0, 2 * np.pi)
    kept = np.cos(angle) * axis + np.sin(angle) * axis[:, None] < rng.uniform(0.4, 0.9)
    pixels = np.where(kept, as_unit(picture.pixels), np.float32(FILL / 255))
    return Picture(pixels, picture.valid & kept)
