"""Opening rasters, with errors that users can act on."""

import math
import uuid
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import rasterio
from affine import Affine
from rasterio.enums import ColorInterp
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.vrt import WarpedVRT

from ...errors import UnreadableError, UserError
from ..arrays import Array
from ..geo.grid import Grid, Window
from . import cache

# Forty times the largest lagoon of the papers, and some hours of mapping.
MAX_RASTER_PX, MAX_SIDE_PX = 100 * 10**9, 1_000_000
# Decoded rows that are worth keeping: of two rows of blocks, or of a row of our largest tiles.
_CACHED_BLOCK_ROWS, _CACHED_STRIPED_ROWS = 2, 3000


def open_dataset(source: str | Path, mode: str = "r", **profile: Any) -> Any:
    """Open a raster with rasterio. Having no CRS is allowed, and reported by the steps."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        return rasterio.open(source, mode, **profile)


def open_georeferenced(source: str | Path) -> Any:
    """Open a raster for reading. One whose control points fit no affine transform is warped."""
    dataset = open_dataset(source)
    if dataset.crs or not dataset.transform.is_identity:
        return dataset
    points, crs = dataset.gcps
    if dataset.rpcs and not points:
        dataset.close()
        raise UserError(f"{Path(source).name} has only RPCs. Orthorectify it with gdalwarp -rpc.")
    if not points or _fit_control_points(dataset) is not None:
        return dataset
    needs_alpha = dataset.nodata is None and ColorInterp.alpha not in dataset.colorinterp
    return _WarpedRaster(dataset, src_crs=crs, crs=crs, add_alpha=needs_alpha)


class _WarpedRaster(WarpedVRT):
    """A warped view that closes its source."""

    def close(self) -> None:
        super().close()
        self.src_dataset.close()


def _fit_control_points(dataset: Any) -> Affine | None:
    """Return the transform through the control points, or None if one is over a pixel off it."""
    points = dataset.gcps[0]
    pixels = np.array([(point.col, point.row, 1) for point in points], float)
    world = np.array([(point.x, point.y) for point in points])
    solution, _, rank, _ = np.linalg.lstsq(pixels, world - world[0])
    if rank < 3 or not np.linalg.det(solution[:2]):
        raise UserError(
            f"{Path(dataset.name).name} needs three control points that are not on one line."
        )
    residuals_px = (pixels @ solution + world[0] - world) @ np.linalg.inv(solution[:2])
    solution[2] += world[0]
    return Affine(*solution.T.ravel().tolist()) if abs(residuals_px).max() <= 1 else None


def _read_grid(dataset: Any) -> Grid:
    crs, transform = dataset.crs, dataset.transform
    if not crs and transform.is_identity and dataset.gcps[0]:
        crs, transform = dataset.gcps[1], _fit_control_points(dataset)
    return Grid(crs.to_wkt() if crs else None, transform, dataset.width, dataset.height)


def is_raster(source: str) -> bool:
    """Tell a raster from a vector layer."""
    if source.lower().endswith(
        (".csv", ".tsv", ".txt")
    ):  # GDAL would take a regular table of points for a grid.
        return False
    try:
        with open_dataset(source) as dataset:
            return bool(dataset.count)
    except RasterioIOError:
        return False


def file_identity(source: str | Path) -> str:
    """Return text that changes whenever a file does. What is no file here never repeats one."""
    try:
        status = Path(source).stat()
    except OSError:
        return uuid.uuid4().hex
    return f"{Path(source).absolute()} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _files_behind(dataset: Any) -> Iterator[str]:
    for name in dataset.files:
        yield name
        if name.lower().endswith(".vrt") and name != dataset.files[0]:
            with open_dataset(name) as inner:
                yield from _files_behind(inner)


def rasterio_window(window: Window) -> Any:
    """Convert a window for rasterio."""
    return rasterio.windows.Window(*window)


class RasterFile:
    """An open raster and its grid. Use it in a `with` block."""

    def __init__(self, source: str | Path, dataset: Any = None) -> None:
        """Given an open `dataset`, that is read in place of the file."""
        self.name, self._source = Path(source).name, source
        self._borrow: Callable[[str | Path], Any] | None = None
        try:
            self._dataset = dataset or open_georeferenced(source)
        except RasterioIOError as error:
            problem = f"Cannot open {self.name} as a raster: {error}"
            raise UnreadableError(problem, str(source)) from error
        if not self.dataset.count:
            raise UserError(f"{self.name} holds no bands of its own. Choose one of its layers.")
        if max(self.dataset.shape) > MAX_SIDE_PX or math.prod(self.dataset.shape) > MAX_RASTER_PX:
            raise UserError(
                f"{self.name} is {self.dataset.width:,} × {self.dataset.height:,} pixels. Clip it "
                f"to {MAX_SIDE_PX:,} a side, and {MAX_RASTER_PX // 10**9} gigapixels."
            )
        self.grid = _read_grid(self.dataset)
        rows = _CACHED_BLOCK_ROWS * self.dataset.block_shapes[0][0]
        # The blocks of a VRT say nothing of its sources'.
        if self.is_striped or self.dataset.driver == "VRT":
            rows = _CACHED_STRIPED_ROWS
        cache.reserve(self, min(rows, self.grid.height) * self.row_bytes)

    @property
    def dataset(self) -> Any:
        """The raster, as rasterio has it open."""
        return self._borrow(self._source) if self._borrow else self._dataset

    def park(self, borrow: Callable[[str | Path], Any], copy: Path | None = None) -> None:
        """Close the file. From now on `borrow` opens it, or its copy, for each use."""
        self._dataset.close()
        self._borrow, self._source = borrow, copy or self._source

    @property
    def identity(self) -> str:
        """Text that changes with the raster, its side files and a mosaic's sources."""
        # QGIS rewrites .aux.xml whenever it likes, so what that can change is listed instead.
        names = (n for n in _files_behind(self.dataset) if not n.endswith(".aux.xml"))
        described = self.grid, self.dataset.nodatavals, self.dataset.colorinterp
        return f"{list(map(file_identity, (self._source, *names)))} {described}"

    @property
    def is_striped(self) -> bool:
        """Whether reading any pixel decodes its whole row."""
        return bool(self.dataset.block_shapes[0][1] >= self.grid.width)

    @property
    def row_bytes(self) -> int:
        """The memory that one decoded row takes."""
        return self.grid.width * sum(np.dtype(kind).itemsize for kind in self.dataset.dtypes)

    def floats(self, window: Window, bands: list[int] | None = None) -> Array:
        """Return (bands, rows, cols) values as float32, with NaN for nodata."""
        values = self.dataset.read(bands, window=rasterio_window(window), out_dtype="float32")
        if self.dataset.nodata is not None and not np.isnan(self.dataset.nodata):
            values[values == np.float32(self.dataset.nodata)] = np.nan
        return values

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._dataset.close()
        cache.reserve(self, 0)
