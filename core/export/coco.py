"""COCO's format for instance segmentation, in which each patch of a tile is an object."""

import json
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from affine import Affine

from ..arrays import Array
from ..classes import Legend
from ..geo.grid import Grid
from ..results.outlines import trace
from ..results.runs import Runs


def annotations_of(ids: Array) -> list[dict[str, Any]]:
    """Describe each of a mask's patches as one polygon."""
    runs = Runs.of(Grid(None, Affine.identity(), *ids.shape[::-1]), ids)
    found = []
    for polygon, patch in zip(*trace(runs, runs.patch_ids > 0), strict=True):
        left, top, right, bottom = map(int, polygon.bounds)
        found.append(
            {
                "category_id": int(runs.patch_ids[patch]),
                "segmentation": [_merge_rings(polygon).ravel().tolist()],
                "area": int(runs.patch_areas[patch]),
                "bbox": [left, top, right - left, bottom - top],
                "iscrowd": 0,
            }
        )
    return found


def write_coco(
    path: Path, legend: Legend, side_px: int, tiles: Iterable[tuple[str, list[dict[str, Any]]]]
) -> list[str]:
    """Write each image's annotations as they come, and return the images' names."""
    names, numbers = list[str](), count(1)
    with path.open("w", encoding="ascii") as file:
        file.write('{"annotations": [')
        for name, objects in tiles:
            names.append(name)
            for own, number in zip(objects, numbers, strict=False):
                entry = {"id": number, "image_id": len(names), **own}
                file.write("," * (number > 1) + json.dumps(entry, separators=(",", ":")))
        size = {"width": side_px, "height": side_px}
        rest = {
            "images": [{"id": n, "file_name": name, **size} for n, name in enumerate(names, 1)],
            "categories": [{"id": own.id, "name": own.name} for own in legend],
            "info": {"description": "Exported by HabiTrace"},
            "licenses": [],
        }
        file.write("], " + json.dumps(rest).removeprefix("{"))
    return names


def _merge_rings(polygon: shapely.Polygon) -> Array:
    """Return the (n, 2) vertices of one ring that encloses the same pixels as `polygon`.

    COCO's polygons have no holes, so each hole is joined to the edge above it by a cut of zero
    width. Holes are taken from the top down, so that edge is already part of the ring.
    """
    rings = shapely.get_rings(shapely.orient_polygons(polygon))
    ring, *holes = (shapely.get_coordinates(part).astype(int) for part in rings)
    for hole in sorted(holes, key=lambda vertices: vertices[:, 1].min()):
        start = np.lexsort(hole.T)[0]  # The leftmost vertex of the top row.
        (x, y), is_left = hole[start], ring[:, 0] <= hole[start, 0]
        edges = np.flatnonzero(is_left[:-1] != is_left[1:])
        edges = edges[ring[edges, 1] < y]
        edge = edges[ring[edges, 1].argmax()]
        anchor = [(x, ring[edge, 1])]
        detour = [anchor, hole[start:], hole[1 : start + 1], anchor]
        ring = np.concatenate([ring[: edge + 1], *detour, ring[edge + 1 :]])
    return np.asarray(ring[:-1][np.diff(ring, axis=0).any(axis=1)])
