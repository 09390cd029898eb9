"""Which chip serves what the user is looking at."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from .chips import Chip, middle, span_px
from .encodings import Encoding, Encodings
from .outliner import Prompt

# A little more than the view is encoded, so that a nudge of the map needs nothing new.
_SPARE = 1.1
_SCALE_TOLERANCE = 1.35


class View:
    """The part of an image that is on screen, given by (n, 2) corners in its pixels."""

    def __init__(self, encodings: Encodings, corners: Array) -> None:
        self._encodings, self._image = encodings, encodings.image.grid
        self._corners = self._on_image(corners)
        self._chip = self._chip_for(self._corners)

    def encode(self) -> None:
        """Make sure that a click anywhere in the view finds its chip."""
        if np.ptp(self._corners, axis=0).all():
            self._encodings.get(self._chip, self._serves(self._chip, self._corners))

    def encoded_for(self, prompt: Prompt) -> Encoding | None:
        """Return an encoding at this scale that holds the prompt, if there is one already."""
        return self._encodings.find(self._serves(*self._needs(prompt)))

    def encode_for(self, prompt: Prompt) -> Encoding:
        """Return an encoding that holds the prompt, making it if need be."""
        chip, positions = self._needs(prompt)
        return self.encoded_for(prompt) or self._encodings.get(chip, self._serves(chip, positions))

    def _needs(self, prompt: Prompt) -> tuple[Chip, Array]:
        positions = self._on_image(prompt.positions)
        if self._chip.holds(positions):
            return self._chip, positions
        # The user has moved on since the first click.
        return self._chip_for(positions, self._chip.side_px), positions

    def _chip_for(self, positions: Array, least_side_px: float = 0) -> Chip:
        side_px = max(_SPARE * span_px(self._image, positions), least_side_px)
        return Chip.around(self._image, middle(positions), side_px)

    def _on_image(self, positions: Array) -> Array:
        return positions.clip(0, (self._image.width, self._image.height))

    @staticmethod
    def _serves(wanted: Chip, positions: Array) -> Callable[[Chip], bool]:
        return lambda chip: chip.has_scale_of(wanted, _SCALE_TOLERANCE) and chip.holds(positions)
