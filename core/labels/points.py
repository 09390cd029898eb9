"""Ground-truth points, from a layer or from a table of positions."""

from dataclasses import replace

import numpy as np
import shapely

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import Legend
from ..geo.grid import Grid
from ..geo.shapes import Shapes
from ..survey.frames import PositionSettings, read_placed
from .layers import feature_classes

MAX_POINTS = 200_000


class TruthPoints:
    """The points that have a class. `ids` are those of `legend`."""

    def __init__(
        self,
        source: str,
        class_field: str | None,
        positions: PositionSettings,
        likely_crs: str | None,
        progress: Progress,
    ) -> None:
        table = read_placed(source, positions, likely_crs)
        if len(table) > MAX_POINTS:
            raise UserError(f"{table.name} has {len(table):,} points; the limit is {MAX_POINTS:,}.")
        self.legend: Legend
        self.legend, ids = feature_classes(table, class_field)
        is_placed = shapely.get_num_coordinates(table.geometries) > 0
        for what, lacks in (("class", ids == 0), ("position", (ids > 0) & ~is_placed)):
            if lacks.any():
                progress.warn(
                    f"{lacks.sum():,} rows of {table.name} have no {what}, and are left out."
                )
        kept = np.flatnonzero((ids > 0) & is_placed)
        parts, rows = shapely.get_parts(table.geometries[kept], return_index=True)
        self.table = replace(table.take(kept[rows]), geometries=shapely.point_on_surface(parts))
        self.name, self.ids = table.name, ids[kept[rows]]

    def pixels(self, grid: Grid) -> Array:
        """Return the (n, 2) positions on a grid."""
        return grid.to_pixels(shapely.get_coordinates(Shapes(self.table, grid).geometries), None)
