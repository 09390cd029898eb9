"""The size at which a classifier sees its examples."""

from contextlib import suppress

import numpy as np

from ..photos.files import UnreadablePhotoError
from .examples import Examples
from .pictures import Tile
from .view import USUAL_SIDE_PX, View, whole_patches_px

# A few tokens say too little about a texture.
_SMALLEST_SIDE_PX = 56
_MEASURED = 25


def example_view(examples: Examples, chosen_px: int | None) -> View:
    """Return a square view. Small pictures keep their size, as enlarging costs time squared."""
    sides = []
    for source in [] if chosen_px else examples.sources[:: len(examples) // _MEASURED + 1]:
        with suppress(UnreadablePhotoError):
            sides.append(min(source.open(USUAL_SIDE_PX).size))
    typical_px = np.clip(np.median(sides or [USUAL_SIDE_PX]), _SMALLEST_SIDE_PX, USUAL_SIDE_PX)
    side_px = whole_patches_px(chosen_px or typical_px)
    return View(side_px, side_px)


def example_resolution_m(examples: Examples, view: View) -> float | None:
    """Return the ground size of an input pixel, if the examples are tiles with a CRS."""
    tiles = [source for source in examples.sources if isinstance(source, Tile)]
    if not tiles or (pixel_m := tiles[0].colours.grid.pixel_size_m()) is None:
        return None
    sides_m = [(tile.box_px[2:] - tile.box_px[:2]) * pixel_m for tile in tiles]
    return round(float(np.median(sides_m)), 6) / view.width_px
