"""Writing tiled, compressed GeoTIFFs that open styled."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from rasterio._err import CPLE_BaseError
from rasterio.enums import Resampling
from rasterio.errors import RasterioIOError

from ...errors import UserError
from .. import styles
from ..arrays import Array
from ..classes import Legend
from ..geo.grid import Grid, Window
from .categories import write_categories
from .classmap import CLASSES_TAG, list_evidence_bands
from .dataset import RasterFile, open_dataset, rasterio_window

TILE_PX = 256
RUN_TAG = "HABITRACE_RUN"
TRAINING_ID_TAG = "HABITRACE_TRAINING_ID"
_FORMAT_TAGS = {"HABITRACE_FORMAT": "1"}
_FLOATS = {"dtype": "float32", "nodata": np.nan, "compress": "deflate", "zlevel": 1}
_STEPS, _NO_STEP = 1024, np.uint16(65535)


class RasterWriter:
    """Takes a raster window by window. What is never written stays nodata."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset

    def mark(self, run: str | None) -> None:
        """Note which run wrote the raster, so that those of one run can be told from leftovers."""
        self._dataset.update_tags(**{RUN_TAG: run} if run else {})

    def set_training_id(self, training_id: str | None) -> None:
        """Name the record of the points that trained the model, for `evaluate`."""
        self._dataset.update_tags(**{TRAINING_ID_TAG: training_id} if training_id else {})

    def copy_tags(self, source: RasterFile) -> None:
        """Take the tags of the raster that this one replaces, apart from those already set."""
        self._dataset.update_tags(**source.dataset.tags() | self._dataset.tags())

    def write(self, window: Window, values: Array) -> None:
        """Write (rows, cols) or (bands, rows, cols) values, or what `in_steps` made of them."""
        bands = values.reshape(-1, window.height, window.width)
        if bands.dtype == np.uint16 and self._dataset.dtypes[0] == "float32":
            bands, is_blank = bands * np.float32(1 / _STEPS), bands == _NO_STEP
            bands[is_blank] = np.nan
        self._dataset.write(bands, window=rasterio_window(window))


@contextmanager
def class_writer(path: Path, grid: Grid, legend: Legend) -> Iterator[RasterWriter]:
    """Write byte class ids, with their names, a colour table and a QGIS style."""
    legend.require_byte_ids()
    # On long runs of one class this is three times as quick as DEFLATE, and nearly as small.
    with _geotiff(path, grid, count=1, dtype="uint8", nodata=0, compress="packbits") as dataset:
        dataset.write_colormap(1, {0: (0, 0, 0, 0)} | {c.id: (*c.rgb, 255) for c in legend})
        dataset.update_tags(**{CLASSES_TAG: legend.to_json()})
        dataset.set_band_description(1, "class")
        yield RasterWriter(dataset)
    _write_legend_files(path, legend)


@contextmanager
def evidence_writer(
    path: Path, grid: Grid, legend: Legend, rejection_count: int = 1
) -> Iterator[RasterWriter]:
    """Write the bands of `list_evidence_bands`. With several, TIFF allows no colour table."""
    band_names = list_evidence_bands(rejection_count)
    legend.require_byte_ids()
    profile = {"dtype": "uint8", "nodata": 0, "compress": "packbits", "photometric": "minisblack"}
    with _geotiff(path, grid, count=len(band_names), **profile) as dataset:
        dataset.update_tags(**{CLASSES_TAG: legend.to_json()})
        dataset.descriptions = band_names
        if rejection_count > 1:
            dataset.update_tags(HABITRACE_FORMAT="2")
        yield RasterWriter(dataset)
    _write_legend_files(path, legend)


@contextmanager
def probability_writer(
    path: Path, grid: Grid, legend: Legend | None = None
) -> Iterator[RasterWriter]:
    """Write float32 values in 0..1: a band per class or, with no legend, one of confidence."""
    names = legend.names if legend else ["confidence"]
    # Neighbours are so alike that storing their differences is both smaller and quicker.
    with _geotiff(path, grid, count=len(names), predictor=2, **_FLOATS) as dataset:
        dataset.descriptions = names
        if legend:
            dataset.update_tags(**{CLASSES_TAG: legend.to_json()})
        yield RasterWriter(dataset)
    path.with_suffix(".qml").write_text(styles.probability_raster(), encoding="utf-8")


@contextmanager
def measurement_writer(path: Path, grid: Grid, names: Sequence[str]) -> Iterator[RasterWriter]:
    """Write named bands of float32 values in any unit."""
    # Such values hardly compress, and DEFLATE would take longer than working them out.
    profile = _FLOATS | {"compress": "zstd", "zstd_level": 1, "photometric": "minisblack"}
    with _geotiff(path, grid, count=len(names), **profile) as dataset:
        dataset.descriptions = names
        yield RasterWriter(dataset)


def _write_legend_files(path: Path, legend: Legend) -> None:
    write_categories(path, legend)
    path.with_suffix(".qml").write_text(styles.class_raster(legend), encoding="utf-8")


def in_steps(probabilities: Array, valid: Array) -> Array:
    """Round to 1/1024, which makes files a quarter the size, and blank the unmapped pixels.

    The steps are 16-bit numbers, as these are quicker to keep and to send than floats.
    """
    probabilities *= _STEPS
    steps = np.rint(probabilities, out=probabilities).astype(np.uint16)
    if not valid.all():
        np.copyto(steps, _NO_STEP, where=~valid)
    return steps


@contextmanager
def _geotiff(path: Path, grid: Grid, **profile: Any) -> Iterator[Any]:
    with open_dataset(
        path,
        "w",
        driver="GTiff",
        crs=grid.crs,
        transform=grid.transform,
        width=grid.width,
        height=grid.height,
        tiled=True,
        blockxsize=TILE_PX,
        blockysize=TILE_PX,
        interleave="band",
        bigtiff="if_safer",
        num_threads="all_cpus",
        **profile,
    ) as dataset:
        dataset.update_tags(**_FORMAT_TAGS)
        yield dataset
        # Steps of four cost a fifth of what steps of two do, and draw as quickly.
        factors = [4**n for n in range(1, 9) if max(grid.shape) / 4**n >= TILE_PX / 4]
        with suppress(CPLE_BaseError):  # It fails on a file that was cut short, as is found next.
            if factors:
                dataset.build_overviews(factors, Resampling.nearest)
    if not _is_whole(path, len(factors)):
        raise UserError(f"{path.name} could not be fully written. The disk may be full.")


def _is_whole(path: Path, overviews: int) -> bool:
    """Tell whether a file holds all its blocks. GDAL raises nothing when it fails to flush one."""
    size = path.stat().st_size
    try:
        with open_dataset(path) as dataset:
            if len(dataset.overviews(1)) != overviews:
                return False
        for level in ({}, *({"overview_level": n} for n in range(overviews))):
            with open_dataset(path, "r", **level) as dataset:
                for band, (row, col) in product(dataset.indexes, _blocks(dataset)):
                    offset, length = (
                        int(dataset.get_tag_item(f"BLOCK_{part}_{col}_{row}", "TIFF", band) or 0)
                        for part in ("OFFSET", "SIZE")
                    )
                    if not length or offset + length > size:
                        return False
    except RasterioIOError, CPLE_BaseError:
        return False
    return True


def _blocks(dataset: Any) -> Iterator[tuple[int, ...]]:
    sides = zip(dataset.shape, dataset.block_shapes[0], strict=True)
    return np.ndindex(*(math.ceil(side / block) for side, block in sides))
