"""The paper's table 1: each model's areas, and how much of the teacher's they overlap."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..classes import Legend
from ..raster.classmap import BLOCK_PX, ClassRaster
from ..results.metrics import Confusion


def under_the_teacher(teacher: ClassRaster, others: Sequence[Path], legend: Legend) -> Array:
    """Return (models, teacher's class, own class) areas in m², where both sensors have data.

    The teacher comes first. The others share a grid, and all share the legend's ids.
    """
    counts = np.zeros((1 + len(others), len(legend), len(legend)))
    channel_of = np.searchsorted(legend.ids, np.arange(256))
    with ExitStack() as files:
        maps = [files.enter_context(ClassRaster(path)) for path in others]
        grid = maps[0].grid
        for tile in grid.window_of(teacher.grid).tiles(BLOCK_PX):
            planes = [teacher.sample(grid.part(tile)), *(own.read(tile) for own in maps)]
            is_common = (planes[0] > 0) & (planes[1] > 0)
            channels = [channel_of[plane[is_common]] for plane in planes]
            for total, own in zip(counts, channels, strict=True):
                total += Confusion.count(channels[0], own, len(legend)).counts[:, :-1]
    return counts * grid.pixel_area_m2()
