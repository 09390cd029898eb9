"""What a classifier is shown: photo files, or tiles cut from an orthomosaic."""

import hashlib
import threading
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from PIL import Image

from ...errors import UserError
from ..arrays import Array
from ..geo.grid import Grid, Window
from ..photos.files import UnreadablePhotoError, opaque, open_upright
from ..raster.imagery import Imagery, Picture, as_bytes

_FINGERPRINT_BYTES = 2**16


class Source(Protocol):
    """One picture. Any thread may open it."""

    def identity(self) -> str:
        """Return text that changes whenever the picture does."""

    def open(self, least_px: int) -> Image.Image:
        """Return it in RGB, perhaps shrunk, but not to under `least_px` a side."""


class PhotoFile(NamedTuple):
    """A photo on disk."""

    path: Path

    def identity(self) -> str:
        """Return text that changes whenever the picture does."""
        try:
            return fingerprint(self.path)
        except OSError as error:
            raise UnreadablePhotoError(self.path, error.strerror) from error

    def open(self, least_px: int) -> Image.Image:
        """Return it in RGB, perhaps shrunk, but not to under `least_px` a side."""
        return opaque(open_upright(self.path, least_px))


class Colours:
    """An orthomosaic as the RGB bytes that classifiers take. Any thread may read it."""

    def __init__(self, imagery: Imagery) -> None:
        if len(imagery.bands) == 2:
            raise UserError(f"A classifier needs 3 bands or 1. Choose {imagery.name}'s with BANDS.")
        self.imagery, self.grid = imagery, imagery.grid
        self._reading = threading.Lock()

    def read(self, grid: Grid, window: Window) -> Picture:
        """Read a window of `grid`, which covers the same ground as the image's own grid."""
        with self._reading:
            pixels, valid = self.imagery.read(grid, window)
        return Picture(as_bytes(pixels[:3] if len(pixels) > 1 else pixels.repeat(3, 0)), valid)

    def cut(self, box_px: Array, least_px: int) -> Picture:
        """Read a left, top, right, bottom box, shrunk if its sides are far over `least_px`."""
        factor = max(int(np.min(box_px[2:] - box_px[:2]) // least_px), 1)
        width, height = (max(side // factor, 1) for side in (self.grid.width, self.grid.height))
        scales = np.tile([width / self.grid.width, height / self.grid.height], 2)
        left, top, right, bottom = np.rint(box_px * scales).astype(int).tolist()
        window = Window(left, top, max(right - left, 1), max(bottom - top, 1))
        return self.read(self.grid.resized(width, height), window)


class Tile(NamedTuple):
    """A left, top, right, bottom box of an orthomosaic's pixels."""

    colours: Colours
    imagery_identity: str
    box_px: Array

    def identity(self) -> str:
        """Return text that changes whenever the picture does."""
        return f"{self.imagery_identity} {self.box_px.round(2).tolist()}"

    def open(self, least_px: int) -> Image.Image:
        """Return it in RGB, perhaps shrunk, but not to under `least_px` a side."""
        return as_image(self.colours.cut(self.box_px, least_px).pixels)


def as_image(pixels: Array) -> Image.Image:
    """Return (3, rows, cols) bytes as a picture."""
    return Image.fromarray(pixels.transpose(1, 2, 0))


def fingerprint(path: Path) -> str:
    """Tell files apart without reading them whole. Moving one to another folder keeps it."""
    with path.open("rb") as file:
        start = hashlib.sha256(file.read(_FINGERPRINT_BYTES)).hexdigest()
    status = path.stat()
    return f"{path.name} {status.st_size} {status.st_mtime_ns} {start}"


def digest(text: str) -> str:
    """Shorten an identity to a key."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def seeded(identity: str) -> np.random.Generator:
    """Return random numbers that are always the same for one picture, so that they cache."""
    return np.random.default_rng(int(digest(identity), 16))
