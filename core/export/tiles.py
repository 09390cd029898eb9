"""Image and mask tiles of one labelled site."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from PIL import Image

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import Legend
from ..geo.grid import Grid, Window
from ..geo.shapes import placed
from ..geo.vector import Features
from ..geo.vector_writing import write_features
from ..labels.sites import Site
from ..parallel import THREADS, in_order
from ..raster.dataset import open_dataset
from ..raster.imagery import FILL, as_bytes
from ..report.tables import write_csv
from .coco import annotations_of, write_coco

IMAGES, MASKS = "images", "masks"
MAX_TILES = 200_000


class TileFiles(NamedTuple):
    """The folder of the tiles' two subfolders, and the files that describe them."""

    folder: Path
    coco: Path
    classes: Path
    index_layer: Path


def write_tiles(
    site: Site,
    legend: Legend,
    side_px: int,
    resolution_m: float | None,
    files: TileFiles,
    progress: Progress,
) -> int:
    """Write the tiles that hold a label, and return how many there are."""
    imagery, grid = site.imagery, site.imagery.grid.at_resolution(resolution_m)
    # Most of an image may be unlabelled, but looking for its labels must not take for ever.
    is_searchable = grid.whole.area <= 10 * MAX_TILES * side_px**2
    if not is_searchable or len(tiles := _tiles(site, grid, side_px)) > MAX_TILES:
        raise UserError(f"That is over {MAX_TILES:,} tiles. Raise TILE_PX or RESOLUTION_M.")
    for name in (IMAGES, MASKS):
        (files.folder / name).mkdir()
    read = (_read(site, grid, tile) for tile in progress.track(tiles))
    written = in_order(
        partial(_write, files.folder), (own for own in read if own[2].any()), THREADS
    )
    names = write_coco(files.coco, legend, side_px, written)
    if not names:
        raise UserError(f"No label lies on a pixel of {imagery.name} that holds data.")
    write_csv(files.classes, [own._asdict() for own in legend])
    by_stem = {_stem(tile): tile for tile in tiles}
    corners = np.array([by_stem[Path(name).stem][:2] for name in names]).T
    scale = np.divide(imagery.grid.shape, grid.shape)[::-1, None]
    outlines = placed(shapely.box(*corners * scale, *(corners + side_px) * scale), imagery.grid)
    fields = {"file_name": np.array(names, object)}
    write_features(files.index_layer, Features("tiles", grid.crs, outlines, fields))
    return len(names)


def _tiles(site: Site, grid: Grid, side_px: int) -> list[Window]:
    touched = {tile for layer in site.evidence.layers for tile in layer.tiles(grid, side_px)}
    lattice = {(row, col) for tile in touched for col, row in tile.blocks(side_px)}
    return [Window(col * side_px, row * side_px, side_px, side_px) for row, col in sorted(lattice)]


def _read(site: Site, grid: Grid, tile: Window) -> tuple[Window, Array, Array]:
    pixels, valid = site.imagery.read(grid, tile)
    ids = site.evidence.pixels(grid.part(tile)).ids
    return tile, np.where(valid, as_bytes(pixels), np.uint8(FILL)), ids * valid


def _write(folder: Path, tile: tuple[Window, Array, Array]) -> tuple[str, list[dict[str, Any]]]:
    """Return the image's path inside the folder, and its annotations."""
    window, pixels, ids = tile
    Image.fromarray(ids).save(folder / MASKS / f"{_stem(window)}.png")
    if len(pixels) in (1, 3):
        name = f"{IMAGES}/{_stem(window)}.png"
        Image.fromarray(pixels.transpose(1, 2, 0).squeeze()).save(folder / name, compress_level=1)
    else:
        name = f"{IMAGES}/{_stem(window)}.tif"
        shape = {"count": len(pixels), "width": window.width, "height": window.height}
        with open_dataset(
            folder / name, "w", dtype="uint8", photometric="minisblack", **shape
        ) as f:
            f.write(pixels)
    return name, annotations_of(ids)


def _stem(tile: Window) -> str:
    return f"r{tile.row // tile.height:04}_c{tile.col // tile.width:04}"
