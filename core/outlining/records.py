"""A layer or table of points and boxes, outlined into a layer with the same fields."""

import numpy as np
import shapely

from ...errors import UserError
from ...progress import Progress
from ..geo.grid import Grid
from ..geo.shapes import Shapes
from ..geo.vector import Features
from ..results.measures import measure
from ..survey.frames import PositionSettings, read_placed
from .batch import outline_all
from .encodings import Encodings
from .outliner import Prompt

MAX_PROMPTS = 100_000
_MAX_POINTS_PER_PROMPT = 16
_ROWS_NAMED = 8


class Records:
    """The user's rows, and the prompt of each that lies on the image."""

    def __init__(self, source: str, positions: PositionSettings, image: Grid) -> None:
        self._table, self._image = read_placed(source, positions, image.crs), image
        if len(self) > MAX_PROMPTS:
            name = self._table.name
            raise UserError(f"{name} has {len(self):,} prompts; the limit is {MAX_PROMPTS:,}.")
        self._shapes = Shapes(self._table, image)
        in_pixels = shapely.transform(self._shapes.geometries, lambda xy: image.to_pixels(xy, None))
        prompts = {row: _prompt(geometry, image) for row, geometry in enumerate(in_pixels)}
        self._prompts = {row: prompt for row, prompt in prompts.items() if prompt is not None}
        if not self._prompts:
            raise UserError(f"Nothing in {self._table.name} lies on the imagery. Check their CRS.")

    def __len__(self) -> int:
        return len(self._table)

    def outlined(self, encodings: Encodings, progress: Progress) -> Features:
        """Return the rows' outlines with their sizes, and warn of rows that have none."""
        found = outline_all(encodings, list(self._prompts.values()), progress)
        kept = {row: item for row, item in zip(self._prompts, found, strict=True) if item}
        if not kept:
            raise UserError(f"Everything in {self._table.name} lies where the imagery has no data.")
        if skipped := [str(row + 1) for row in range(len(self)) if row not in kept]:
            rows = ", ".join(skipped[:_ROWS_NAMED]) + ", …" * (len(skipped) > _ROWS_NAMED)
            progress.warn(
                f"{len(skipped)} of {len(self)} prompts have no outline, as they have no "
                f"position or no imagery under them: rows {rows}"
            )
        polygons = np.array([item.polygon for item in kept.values()])
        fields = self._table.take(np.array(list(kept))).fields
        taken = {name.lower() for name in fields}
        added = {"sam_score": np.array([item.score for item in kept.values()])}
        for name, values in (added | measure(polygons, self._image)).items():
            fields[f"sam_{name}" if name in taken else name] = values
        geometries = self._shapes.like_the_layer(shapely.transform(polygons, self._image.to_world))
        return Features(self._table.name, self._image.crs, geometries, fields)


def _prompt(geometry: shapely.Geometry | None, image: Grid) -> Prompt | None:
    """Take a polygon as its box, and the vertices of anything else as clicks on one object."""
    vertices, size = shapely.get_coordinates(geometry), (image.width, image.height)
    if not len(vertices) or not np.isfinite(vertices).all():
        return None
    if shapely.area(geometry) > 0:
        box = shapely.bounds(geometry).reshape(2, 2).clip(0, size)
        return Prompt(box=box) if np.ptp(box, axis=0).all() else None
    vertices = vertices[((vertices >= 0) & (vertices < size)).all(axis=1)]
    step = len(vertices) // _MAX_POINTS_PER_PROMPT + 1
    return Prompt(vertices[::step]) if len(vertices) else None
