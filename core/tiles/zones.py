"""Tiles and the polygons that users draw: a boundary, and a zone held out for testing."""

import numpy as np
import shapely

from ..arrays import Array
from ..geo.grid import Grid
from ..geo.shapes import wrap_geometries
from ..geo.vector import Features
from .grid import corners_of
from .membership import Membership

# A zone that follows the tiles' edges does not reach into their neighbours.
_INSET = 1e-4


def centred_in(zone: Features, tiles: Array, grid: Grid) -> Array:
    """Tell which numbered tiles have their centre in any of a layer's polygons."""
    return _meeting(zone, shapely.points(corners_of(tiles, grid).mean(axis=1)), grid)


def reaching_into(zone: Features, tiles: Array, grid: Grid) -> Array:
    """Tell which numbered tiles share ground with any of a layer's polygons."""
    return _meeting(zone, shapely.polygons(corners_of(tiles, grid, _INSET)), grid)


def told_of(held_out: Array, tiles: Array, membership: Membership) -> Array:
    """Tell which tiles have a frame whose footprint also shows part of a held-out tile."""
    sees = np.zeros(len(membership.corners), bool)
    for pairs in Membership(membership.grid, membership.corners).pairs():
        sees[pairs.frames[np.isin(pairs.tiles, held_out)]] = True
    told = [np.unique(pairs.tiles) for pairs in membership.of(sees).pairs()]
    return np.isin(tiles, np.concatenate([held_out, *told]))


def _meeting(zone: Features, shapes: Array, grid: Grid) -> Array:
    _, met = shapely.STRtree(shapes).query(
        wrap_geometries(zone.geometries_in(grid.crs), grid), "intersects"
    )
    return np.isin(np.arange(len(shapes)), met)
