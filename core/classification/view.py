"""How a picture of any size becomes a classifier's input."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from ..arrays import Array

# The side of the squares that DINOv2 cuts its input into, each of which becomes a token.
PATCH_PX = 14
# The default size of an example and of a window, which must agree.
USUAL_SIDE_PX = 256


class View(NamedTuple):
    """A resize, then a crop from the middle. With no `resized_px` the whole picture is stretched.

    `resized_px` is a width and a height, or one number for the shorter side.
    """

    width_px: int
    height_px: int
    resized_px: list[int] | None = None
    resampling: int = Image.Resampling.BICUBIC.value
    oversampling: int = 2  # Originals may be decoded smaller, down to this many times the input.

    @property
    def least_px(self) -> int:
        """The smallest size at which an original may be decoded."""
        return self.oversampling * max(self.resized_px or (self.width_px, self.height_px))

    def of(self, image: Image.Image) -> Array:
        """Return an RGB picture as (3, height, width) bytes."""
        size, wanted = np.array(image.size), np.array([self.width_px, self.height_px])
        resized = np.array(self.resized_px or wanted)
        if len(resized) == 1:
            resized = resized * size // size.min()
        corner = (resized - wanted) // 2
        box = np.clip(np.stack([corner, corner + wanted]) * size / resized, 0, size)
        left, top, right, bottom = box.ravel()
        return planes(image.resize(self[:2], self.resampling, (left, top, right, bottom)))


def planes(image: Image.Image) -> Array:
    """Return an RGB picture as (3, rows, cols) bytes."""
    return np.asarray(image).transpose(2, 0, 1)


def whole_patches_px(side_px: float) -> int:
    """Return the nearest side that is a whole number of patches, and two at least."""
    return max(round(side_px / PATCH_PX), 2) * PATCH_PX
