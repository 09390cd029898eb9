"""Tiles that show too little: photogrammetry leaves black holes, and glint burns out to white."""

import numpy as np

from ..arrays import Array
from ..raster.imagery import Picture, as_bytes


def is_usable(picture: Picture, max_share: float) -> bool:
    """Tell whether no more than a share of a tile is black or nodata, and no more is white."""
    return bool(blank_pixels(picture).mean(axis=(1, 2)).max() <= max_share)


def blank_pixels(picture: Picture) -> Array:
    """Return (2, rows, cols) masks: pure black or nodata, and pure white."""
    pixels = as_bytes(picture.pixels)
    is_black, is_white = pixels.max(axis=0) == 0, pixels.min(axis=0) == 255
    return np.stack([is_black | ~picture.valid, is_white & picture.valid])
