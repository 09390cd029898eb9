"""Measure one map's cover, and give its zones their figures."""

from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from ...progress import Progress
from .. import styles
from ..geo.shapes import Shapes
from ..geo.vector import Features
from ..geo.vector_writing import write_batches
from ..raster.classmap import ClassRaster
from ..results.patches import Patches, PatchSettings
from .figures import WHOLE, Counted, Cover
from .tally import tally
from .zoning import Cells, Zoning


def measure_cover(
    classes: ClassRaster,
    zoning: Zoning | None,
    min_area_m2: float,
    layer: Path | None,
    progress: Progress,
) -> Cover:
    """Return the figures, and write the patches counted. A patch counts where its middle lies."""
    patches = Patches(classes, None, PatchSettings(0, 0), progress.stage(0, 0.7))
    least_m2, middles = min_area_m2 * (1 - 1e-9), []

    def counted(batch: Features) -> Features:
        if zoning:
            points = replace(batch, geometries=shapely.point_on_surface(batch.geometries))
            middles.append(shapely.get_coordinates(Shapes(points, classes.grid).geometries))
        del batch.fields["confidence"]
        return batch.take((batch.fields["area_m2"] >= least_m2) | batch.fields["is_piece"])

    if layer:
        write_batches(layer, map(counted, patches), styles.patches(classes.legend))
    else:
        deque(map(counted, patches), maxlen=0)
    whole = patches.whole()
    rows = np.flatnonzero(whole["area_m2"] >= least_m2)
    units = np.zeros(len(rows), int)
    if zoning:
        pixels = classes.grid.to_pixels(np.concatenate(middles)[whole["row"][rows]], None)
        held, zones = zoning.holding(pixels)
        rows, units = np.append(rows, rows[held]), np.append(units, zones + 1)
    sizes = (whole[name][rows] for name in ("class_id", "area_m2", "length_m"))
    kind, names = "cell" if isinstance(zoning, Cells) else "zone", zoning.names if zoning else []
    sums = tally(classes, zoning, progress.stage(0.7, 1))
    return Cover(classes.legend, kind, [WHOLE, *names], sums, Counted(units, *sizes))


def zone_layer(cover: Cover, zoning: Zoning, crs: str | None) -> Features:
    """Return the zones, with their largest class, and each class's share and count."""
    units, figures = np.array(cover.shown_units()[1:], int), cover.figures()
    areas = figures["area_m2"][units]
    leading = np.array(cover.legend.ids)[areas.argmax(axis=1)] * areas.any(axis=1)
    fields = {cover.kind: np.array(cover.names, object)[units], "mapped_m2": areas.sum(axis=1)}
    fields |= {"class_id": leading, "class_name": cover.legend.names_of(leading)}
    for key in ("share", "count"):
        for name, values in zip(cover.legend.names, figures[key][units].T, strict=True):
            fields[f"{key}_{name}"] = values
    return Features(cover.kind, crs, zoning.outlines[units - 1], fields)
