"""Encoded chips, and the few most recent that are kept."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Array
from ..geo.grid import Grid, Window
from ..raster.imagery import FILL, Picture
from .chips import Chip

# An encoding takes 21 MB.
MAX_CACHED_CHIPS = 16


class Sam(Protocol):
    """Segment Anything, on whichever runtime."""

    def encode(self, pixels: Array) -> Sequence[Array]:
        """Turn a chip's (3, rows, cols) bytes into (1, channels, n, n) maps, the coarsest last."""

    def decode(self, features: Sequence[Array], at: Array, kinds: Array) -> tuple[Array, Array]:
        """Return four masks' logits and scores for (n, 2) positions of these kinds.

        The first mask is for a prompt that leaves no doubt; the rest are alternatives.
        """


class ColourImage(Protocol):
    """Anything that gives red, green and blue bytes: a file, or a layer drawn by QGIS."""

    @property
    def grid(self) -> Grid:
        """The image's own pixels."""

    def read(self, grid: Grid, window: Window) -> Picture:
        """Read a window of `grid`, which covers the same ground as the image's own grid."""


class Encoding(NamedTuple):
    """A chip, its pixels, and what SAM made of them."""

    chip: Chip
    picture: Picture
    features: Sequence[Array]


class Encodings:
    """Encodes an image's chips on demand. Any thread may call it."""

    def __init__(self, sam: Sam, image: ColourImage) -> None:
        self.sam, self.image = sam, image
        self._kept: OrderedDict[Chip, Encoding] = OrderedDict()
        self._keeping, self._encoding = threading.Lock(), threading.Lock()

    def find(self, suits: Callable[[Chip], bool]) -> Encoding | None:
        """Return the most recently used encoding whose chip suits."""
        with self._keeping:
            chip = next(filter(suits, reversed(self._kept)), None)
            if chip is None:
                return None
            self._kept.move_to_end(chip)
            return self._kept[chip]

    def get(self, chip: Chip, suits: Callable[[Chip], bool] = lambda chip: False) -> Encoding:
        """Return an encoding of this chip or of one that suits as well, making it if need be."""
        with self._encoding:
            if found := self.find(lambda other: other == chip or suits(other)):
                return found
            pixels, valid = self.image.read(chip.scaled, chip.window)
            pixels = np.where(valid, pixels, np.uint8(FILL))
            encoding = Encoding(chip, Picture(pixels, valid), self.sam.encode(pixels))
            with self._keeping:
                self._kept[chip] = encoding
                if len(self._kept) > MAX_CACHED_CHIPS:
                    self._kept.popitem(last=False)
            return encoding
