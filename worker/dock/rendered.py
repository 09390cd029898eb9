"""An image that QGIS draws on request: whatever it can show, stretched as the user sees it."""

import itertools
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ...core.geo.grid import Grid, Window
from ...core.raster.imagery import Picture
from ...errors import UserError


class Renderer:
    """Asks QGIS for pictures, which come back as files of raw RGBA bytes."""

    def __init__(self, send: Callable[[str, Any], None], scratch: Path) -> None:
        self._send, self._scratch = send, scratch
        self._numbers = itertools.count()
        self._waiting: dict[int, Future[str]] = {}

    def render(self, extent: list[float], size: tuple[int, int]) -> Image.Image:
        """Wait for a picture of the west, south, east and north bounds."""
        number = next(self._numbers)
        path = self._scratch / f"{number}.rgba"
        self._waiting[number] = done = Future[str]()
        self._send("render", {"number": number, "extent": extent, "size": size, "path": path})
        if problem := done.result():
            raise UserError(f"QGIS could not draw the image: {problem}")
        picture = Image.frombytes("RGBA", size, path.read_bytes())
        path.unlink()
        return picture

    def finish(self, number: int, problem: str) -> None:
        """Wake whoever waits for this picture."""
        self._waiting.pop(number).set_result(problem)


@dataclass(frozen=True)
class RenderedImage:
    """The layer that the dock has open, on a north-up grid."""

    grid: Grid
    renderer: Renderer

    def read(self, grid: Grid, window: Window) -> Picture:
        """Read a window of `grid`, which covers the same ground as the image's own grid."""
        corners = grid.part(window).to_world(np.array([[0, window.height], [window.width, 0]]))
        across, down = np.ptp(corners, axis=0)
        # QGIS draws pixels that are square in map units, which on the ground they may not be.
        size = (window.width, max(round(window.width * down / across), 1))
        picture = self.renderer.render(corners.ravel().tolist(), size)
        values = np.asarray(picture.resize(window[2:], Image.Resampling.BILINEAR))
        return Picture(np.moveaxis(values[..., :3], -1, 0), values[..., 3] > 127)
