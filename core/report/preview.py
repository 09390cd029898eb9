"""Small pictures of a map and its imagery, to embed in a page."""

import base64
import io

import numpy as np
from PIL import Image

from ..arrays import Array
from ..classes import Legend
from ..geo.grid import Grid
from ..raster.classmap import ClassRaster
from ..raster.imagery import Imagery, as_bytes

_LONGEST_SIDE_PX = 1100


def imagery_preview(imagery: Imagery) -> str:
    """Return the imagery as a data URL."""
    grid = _small(imagery.grid)
    if imagery.band_ranges is None:
        imagery.fit_band_ranges()
    pixels = np.empty((*grid.shape, 3), np.uint8)
    bands = [0, 1, 2] if len(imagery.bands) >= 3 else [0, 0, 0]
    # By tile, because each small pixel may stand on thousands of the image's.
    for window in grid.whole.tiles(256):
        picture = imagery.read(grid, window)
        colours = np.moveaxis(as_bytes(picture.pixels)[bands], 0, -1)
        pixels[window.slices] = np.where(picture.valid[..., None], colours, 255)
    return _data_url(pixels, "jpeg")


def map_preview(classes: ClassRaster, shared: Legend | None = None) -> str:
    """Return a map as a data URL, in its own colours or those of a legend that it shares."""
    legend, moved = (shared or classes.legend).joined(classes.legend)
    by_id = {habitat.id: habitat for habitat in legend}
    colours = np.full((max(classes.legend.ids, default=0) + 1, 3), 255, np.uint8)
    for own_id, shared_id in moved.items():
        colours[own_id] = by_id[shared_id].rgb
    ids = classes.read(classes.grid.whole, _small(classes.grid).shape)
    return _data_url(colours[ids], "png")


def _small(grid: Grid) -> Grid:
    across, down = grid.pixel_size_m() or (1, 1)
    width, height = grid.width * across, grid.height * down
    scale = min(_LONGEST_SIDE_PX, max(grid.shape)) / max(width, height)
    return grid.resized(max(round(width * scale), 1), max(round(height * scale), 1))


def _data_url(pixels: Array, image_format: str) -> str:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, image_format)
    return f"data:image/{image_format};base64,{base64.b64encode(buffer.getvalue()).decode()}"
