"""Labelled tiles as a styled polygon layer."""

from pathlib import Path

import numpy as np
import shapely
from defusedxml.ElementTree import fromstring, tostring

from ...progress import Progress
from .. import styles
from ..arrays import Array
from ..classes import HabitatClass, Legend, name_key
from ..geo.grid import Grid
from ..geo.vector import Features
from ..geo.vector_writing import write_features
from .fields import COVERAGE, N_FRAMES, SPLIT, TEST, TILE_FIELDS, TILE_ID, TRAIN
from .grid import corners_of
from .labels import TileLabels


def write_tiles(
    path: Path, grid: Grid, labels: TileLabels, is_test: Array, legend: Legend, progress: Progress
) -> None:
    """Write a polygon per tile, with a field for each class."""
    legend = _free_of_clashes(legend, progress)
    fields = {
        TILE_ID: labels.tiles + 1,
        SPLIT: np.where(is_test, TEST, TRAIN).astype(object),
        N_FRAMES: labels.n_frames,
        COVERAGE: labels.coverage,
        **dict(zip(legend.names, labels.values.T, strict=True)),
    }
    polygons = shapely.polygons(corners_of(labels.tiles, grid))
    write_features(path, Features(path.name, grid.crs, polygons, fields), _style(legend))


def _free_of_clashes(legend: Legend, progress: Progress) -> Legend:
    taken = {name_key(name) for name in (*TILE_FIELDS, *legend.names)}
    classes = []
    for habitat in legend:
        name = habitat.name
        if name.lower() in TILE_FIELDS:
            while name_key(name) in taken:
                name += "_class"
            progress.warn(f"Tiles have a field {habitat.name}, so that class is written as {name}.")
        classes.append(habitat._replace(name=name))
    return Legend(tuple(classes))


def _style(legend: Legend) -> str:
    """Colour tiles by their likeliest class, and let the imagery show."""
    entries = [("No class", "#ffffff"), *((c.name, c.colour) for c in legend)]
    entries.append(("Test zone", "#000000"))
    shown = Legend(tuple(HabitatClass(index, *entry) for index, entry in enumerate(entries)))
    quoted = (name.replace('"', '""') for name in legend.names)
    labels = ", ".join(f'coalesce("{name}", 0)' for name in quoted)
    likeliest = f"with_variable('p', array(0, {labels}), array_find(@p, array_max(@p)))"
    root = fromstring(styles.patches(shown))
    root[0].set("attr", f"if(\"{SPLIT}\" = '{TEST}', {len(entries) - 1}, {likeliest})")
    for symbol in root.iter("symbol"):
        symbol.set("alpha", "0.5")
    return tostring(root, encoding="unicode")
