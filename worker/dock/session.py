"""The dock's calls. Coordinates are in the image's CRS, and geometries are WKB in hex."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from affine import Affine

from ...core.arrays import Array
from ...core.geo.grid import Grid
from ...core.outlining.encodings import Encodings
from ...core.outlining.outliner import Outline, Prompt, outlines, widenings
from ...core.outlining.ranking import Ranking
from ...core.outlining.search import Candidate, Search
from ...core.outlining.view import View
from ...errors import UserError
from ...models.sam.library import SAMS
from ...models.sam.runtime import SamRuntime
from ..locations import pretrained_folder
from .rendered import RenderedImage, Renderer

Replies = Iterator[dict[str, Any]]
Points = list[list[float]]
_load = lru_cache(maxsize=1)(SamRuntime)


class Session:
    """The image that is open, its encoded chips, and the latest search."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self._opened: Encodings | None = None
        self._search: Search | None = None
        self._candidates: list[Candidate] = []
        self._ranking: Ranking | None = None

    def open(
        self, sam_model: str, crs: str | None, extent: list[float], size: list[int]
    ) -> Replies:
        """Load the model, unless it has still to be downloaded, and start on another image."""
        folder = SAMS.export_folder(sam_model, pretrained_folder())
        if not folder.is_dir():
            yield {"has_model": False}
            return
        (west, south, east, north), (width, height) = extent, size
        transform = Affine((east - west) / width, 0, west, 0, (south - north) / height, north)
        image = RenderedImage(Grid(crs, transform, width, height), self._renderer)
        self._opened = Encodings(_load(folder, "auto"), image)
        yield {"has_model": True}

    def view(self, view: Points) -> Replies:
        """Encode what the user is looking at, ahead of any click."""
        self._view(view).encode()
        yield {}

    def preview(self, view: Points, prompt: dict[str, Points], choice: int) -> Replies:
        """Outline on a chip that is already encoded, if there is one."""
        asked = self._prompt(prompt)
        encoding = self._view(view).encoded_for(asked)
        found = outlines(self._encodings.sam, encoding, asked) if encoding else []
        yield self._answer(found[choice % len(found)] if found else None, len(found))

    def outline(self, view: Points, prompt: dict[str, Points], choice: int) -> Replies:
        """Outline one of the candidates at once, then again until none of it is cut off."""
        asked = self._prompt(prompt)
        found = outlines(self._encodings.sam, self._view(view).encode_for(asked), asked)
        outline = found[choice % len(found)] if found else None
        if outline is not None and outline.is_cut:
            yield self._answer(outline, len(found)) | {"is_final": False}
            for outline in widenings(self._encodings, asked, outline):  # noqa: B020
                yield self._answer(outline, len(found)) | {"is_final": False}
        yield self._answer(outline, len(found))

    def search(self, examples: list[str], area: str) -> Replies:
        """Gather candidates chip by chip. A call to `propose` ends it early, with those so far."""
        self._candidates, self._ranking = [], None
        self._search = Search(self._encodings, self._in_pixels(examples), *self._in_pixels([area]))
        self._search.study()
        for done, chip in enumerate(self._search.chips):
            yield {"fraction": done / len(self._search.chips)}
            self._candidates += self._search.candidates(chip)
        yield {"fraction": 1}

    def propose(self, verdicts: list[tuple[int, bool]], taken: list[str], count: int) -> Replies:
        """Return the best candidates, given which were accepted and what is outlined already."""
        if self._search is None or not self._candidates:
            yield {"proposals": []}
            return
        ranking = self._ranking or Ranking(self._candidates, self._search.example_looks)
        self._ranking = ranking
        best = ranking.best(dict(verdicts), self._in_pixels(taken), count)
        yield {"proposals": [(row, self._in_world(ranking.polygons[row])) for row in best]}

    @property
    def _encodings(self) -> Encodings:
        if self._opened is None:
            raise UserError("Choose an image first.")
        return self._opened

    def _pixels(self, points: Points | Array) -> Array:
        return self._encodings.image.grid.to_pixels(np.reshape(points, (-1, 2)), None)

    def _view(self, corners: Points) -> View:
        return View(self._encodings, self._pixels(corners))

    def _prompt(self, prompt: dict[str, Points]) -> Prompt:
        return Prompt(**{name: self._pixels(points) for name, points in prompt.items()})

    def _in_pixels(self, geometries: list[str]) -> list[shapely.Geometry]:
        shapes = shapely.transform(shapely.from_wkb(geometries, on_invalid="fix"), self._pixels)
        return list(shapely.make_valid(shapes, method="structure", keep_collapsed=False))

    def _in_world(self, polygon: shapely.Geometry) -> str:
        return shapely.transform(polygon, self._encodings.image.grid.to_world).wkb_hex

    def _answer(self, outline: Outline | None, count: int) -> dict[str, Any]:
        shape = self._in_world(outline.polygon) if outline else None
        return {"outline": shape, "count": count, "is_final": True}
