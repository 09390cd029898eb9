"""Any number of rasters, ready for random crops, on a few file handles."""

import tempfile
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Self

import rasterio.shutil

from ..geo.grid import Window
from ..raster.classmap import ClassRaster
from ..raster.dataset import open_dataset, open_georeferenced, rasterio_window
from ..raster.imagery import Imagery
from .imagery import Photo

# macOS allows a process 256.
_OPEN_FILES = 64


class RasterStore:
    """Holds rasters closed, and opens them as they are read. Use it in a `with` block.

    JPEG and PNG decode only from their start, so those are copied into tiles.
    """

    def __init__(self, parent: Path) -> None:
        self._folder = tempfile.TemporaryDirectory(dir=parent, prefix=".decoded-")
        self._open = lru_cache(_OPEN_FILES)(open_georeferenced)  # A dropped one closes itself.
        self._numbers = count()

    def new_path(self) -> Path:
        """Name a GeoTIFF that lasts as long as the store."""
        return Path(self._folder.name, f"{next(self._numbers)}.tif")

    def imagery(self, image: Imagery, part: Window | None = None) -> Imagery:
        """Take over imagery. Of a photo, only `part` is kept."""
        copy = None
        if isinstance(image, Photo):
            copy, part = self.new_path(), part or image.grid.whole
            pixels = image.dataset.read(window=rasterio_window(part))
            size = {"count": len(pixels), "width": part.width, "height": part.height}
            with open_dataset(copy, "w", dtype="uint8", tiled=True, **size) as file:
                file.write(pixels)
            image.grid = image.grid.part(part)
        image.park(self._open, copy)
        return image

    def labels(self, path: Path) -> ClassRaster:
        """Open a class raster, and read its classes while it is open."""
        raster, copy = ClassRaster(path), None
        _ = raster.legend
        if raster.dataset.driver != "GTiff":
            copy = self.new_path()
            rasterio.shutil.copy(raster.dataset, copy, tiled=True, compress="packbits")
        raster.park(self._open, copy)
        return raster

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._open.cache_clear()
        self._folder.cleanup()
