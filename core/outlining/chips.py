"""Chips: the squares of ground that SAM encodes. Positions are in the image's own pixels."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..geo.grid import Grid, Window

CHIP_PX = 1024
MASK_PX = 256
# Enlarged further, an image is only blur.
SMALLEST_SIDE_PX = 256


@dataclass(frozen=True)
class Chip:
    """A window of `CHIP_PX` square in `scaled`, which is the image's grid at another scale."""

    image: Grid
    scaled: Grid
    window: Window

    @classmethod
    def around(cls, image: Grid, centre: Array, side_px: float) -> Chip:
        """Return a chip about `side_px` columns wide, square on the ground and on the image."""
        stretch = row_stretch(image, centre)
        whole = max(image.width, image.height * stretch)
        scale = CHIP_PX / min(max(side_px, SMALLEST_SIDE_PX), whole)
        sizes = np.maximum(np.rint([image.width * scale, image.height * scale * stretch]), 1)
        corner = np.rint(centre * sizes / (image.width, image.height) - CHIP_PX / 2)
        col, row = np.clip(corner, 0, np.maximum(sizes - CHIP_PX, 0)).astype(int).tolist()
        scaled = image.resized(*sizes.astype(int).tolist())
        return cls(image, scaled, Window(col, row, CHIP_PX, CHIP_PX))

    @property
    def scale(self) -> Array:
        """Chip pixels per image pixel, across and down."""
        return np.array(
            [self.scaled.width / self.image.width, self.scaled.height / self.image.height]
        )

    @property
    def side_px(self) -> float:
        """The width, in the image's columns."""
        return float(CHIP_PX / self.scale[0])

    @property
    def bounds(self) -> Array:
        """The top left and bottom right corners."""
        return self.to_image(np.array([[0, 0], [CHIP_PX, CHIP_PX]]))

    def from_image(self, positions: Array) -> Array:
        """Convert (..., 2) positions in the image to the chip's pixels."""
        return positions * self.scale - self.window[:2]

    def to_image(self, positions: Array) -> Array:
        """Convert (..., 2) positions in the chip to the image's pixels."""
        return (positions + self.window[:2]) / self.scale

    def holds(self, positions: Array, margin: float = 0) -> bool:
        """Tell whether (n, 2) positions keep this share of the side from where the chip cuts."""
        at, corner = self.from_image(positions), np.array(self.window[:2])
        cuts_after = corner + CHIP_PX < (self.scaled.width, self.scaled.height)
        too_early = (at < margin * CHIP_PX) & (corner > 0)
        too_late = (at > (1 - margin) * CHIP_PX) & cuts_after
        return not (too_early | too_late).any()

    def has_scale_of(self, other: Chip, tolerance: float) -> bool:
        """Tell whether the two sides differ by no more than this factor."""
        return abs(math.log(self.side_px / other.side_px)) <= math.log(tolerance)


def row_stretch(image: Grid, position: Array) -> float:
    """Return a pixel's height on the ground over its width. In degrees it is far from 1."""
    on_image = np.clip(position, 0.5, (image.width - 0.5, image.height - 0.5))
    width_m, height_m = np.linalg.norm(image.pixels_to_metres(on_image[None])[0], axis=0)
    stretch = height_m / width_m
    return float(np.clip(stretch, 0.1, 10)) if np.isfinite(stretch) else 1.0


def span_px(image: Grid, positions: Array) -> float:
    """Return the side, in columns, of the smallest ground square around (n, 2) positions."""
    across, down = np.ptp(positions, axis=0)
    return float(max(across, down * row_stretch(image, middle(positions))))


def middle(positions: Array) -> Array:
    """Return the centre of the box around (n, 2) positions."""
    return (positions.min(axis=0) + positions.max(axis=0)) / 2
