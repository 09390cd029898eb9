"""The papers' colour jitter, for (bands, rows, cols) pixels in 0..1.

Bands past the third may be heights or other rasters, and are left alone.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array

_TO_YIQ = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]])


class Jitter(NamedTuple):
    """The most by which each property may change."""

    brightness: float = 0
    contrast: float = 0
    saturation: float = 0
    hue_degrees: float = 0

    def apply(self, pixels: Array, rng: np.random.Generator) -> Array:
        """Return the pixels with a random change."""
        brightness, contrast, saturation, hue_degrees = rng.uniform(-1, 1, 4) * self
        colours = pixels[:3] * np.float32(1 + brightness)
        colours += np.float32(contrast) * (colours - colours.mean())
        if len(colours) == 3:
            turn = (1 + saturation) * np.exp(1j * np.radians(hue_degrees))
            change = [[1, 0, 0], [0, turn.real, -turn.imag], [0, turn.imag, turn.real]]
            mixing = np.linalg.solve(_TO_YIQ, change @ _TO_YIQ).astype(np.float32)
            colours = np.einsum("ij,jrc->irc", mixing, colours)
        return np.concatenate([colours.clip(0, 1), pixels[3:]])
