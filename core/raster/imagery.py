"""An orthomosaic as a network sees it: chosen bands, on one scale, at any resolution."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import rasterio.windows
from rasterio.enums import ColorInterp, MaskFlags, Resampling

from ...errors import UserError
from ..arrays import Array
from ..geo.grid import Grid, Window
from . import collar, nodata_fill
from .band_matching import BandLabel, match_bands, move_rgb_first, normalise_name
from .band_roles import find_alpha_band, read_grey_palette
from .dataset import RasterFile, rasterio_window
from .radiometry import BandRanges, Radiometry, fit_ranges
from .sampling import get_sample_windows

if TYPE_CHECKING:
    from .extra_bands import ExtraBands

# Nodata that is far from data becomes mid-grey, which a network does not mistake for dark water.
FILL = 115
_JPEG_SUFFIXES = (".jpg", ".jpeg")
_FALLBACK_TILE_PX, _FALLBACK_TILE_COUNT = 256, 16


class Picture(NamedTuple):
    """(bands, rows, cols) pixels, as bytes or as float32 in 0..1, and which hold data."""

    pixels: Array
    valid: Array


def as_unit(pixels: Array) -> Array:
    """Return a picture's pixels as float32 in 0..1."""
    return pixels * np.float32(1 / 255) if pixels.dtype == np.uint8 else pixels


def as_bytes(pixels: Array) -> Array:
    """Return a picture's pixels in 0..255."""
    return pixels if pixels.dtype == np.uint8 else np.rint(pixels * 255).astype(np.uint8)


def _include_mirrored(window: Window, image: Window) -> Window:
    """Extend `window` over the pixels of `image` that are mirrored into its parts outside."""
    start, size = np.array(window[:2]), np.array(image[2:])
    end = start + window[2:]
    new_start = np.minimum(start, (2 * size - end).clip(min=0))
    new_end = np.maximum(end, np.minimum(-start, size))
    return Window(*new_start.tolist(), *(new_end - new_start).tolist())


class Imagery(RasterFile):
    """An orthomosaic. One thread at a time may read it."""

    def __init__(self, source: str | Path, bands: str | None = None, dataset: Any = None) -> None:
        super().__init__(source, dataset)
        self._alpha = find_alpha_band(self.dataset)
        roles, descriptions = self.dataset.colorinterp, self.dataset.descriptions
        self._labels = {
            band: BandLabel(description or "", role.name)
            for band, (description, role) in enumerate(zip(descriptions, roles, strict=True), 1)
        }
        self._has_chosen_bands = bool(bands)
        self.bands = (
            self._chosen_bands(bands)
            if bands
            else move_rgb_first({band: label.name for band, label in self._data_labels.items()})
        )
        self._palette = read_grey_palette(self.dataset, self.bands[0], self.name)
        self.extras: list[ExtraBands] = []
        self.data_type: str = self.dataset.dtypes[self.bands[0] - 1]
        flags = self.dataset.mask_flag_enums[self.bands[0] - 1]
        self._has_mask = MaskFlags.per_dataset in flags and MaskFlags.alpha not in flags
        self.has_false_alpha = self._alpha is None and ColorInterp.alpha in roles
        is_unmarked = not self._has_mask and self._alpha is None and self.dataset.nodata is None
        self._corner_fill = collar.find_collar_value(self._corners()) if is_unmarked else None
        self.collar = None if self._is_exposure(self._corner_fill) else self._corner_fill
        self._connectivity: dict[tuple[int, int], collar.BorderConnectivity] = {}
        # Per band, the raw values that become 0 and 1. They are fitted, or a model's.
        self.band_ranges: BandRanges | None = None
        self.full_scale = 255.0
        # By band number, the ranges that apply without `band_ranges`.
        self._default_ranges: dict[int, tuple[float, float]] = {}
        self.has_certain_scale = True
        if self.data_type != "uint8":
            radiometry = self.measure_radiometry()
            self.full_scale = radiometry.infer_full_scale()
            self.has_certain_scale = radiometry.find_full_scale() is not None
            ranges = radiometry.get_default_ranges(self.full_scale)
            self._default_ranges = dict(zip(self.bands, ranges, strict=True))

    @property
    def band_names(self) -> list[str]:
        """The names of the bands that `read` gives."""
        extra_names = [name for extra in self.extras for name in extra.band_names]
        return [self._get_band_name(band) for band in self.bands] + extra_names

    @property
    def band_order(self) -> list[int] | None:
        """Each band's 0-based rank in the file, if sorting by name has changed their order."""
        ranks = [sorted(self.bands).index(band) for band in self.bands]
        return None if self._has_chosen_bands or ranks == sorted(ranks) else ranks

    @property
    def identity(self) -> str:
        """Text that changes with anything that `read` gives."""
        extras = [extra.identity for extra in self.extras]
        return f"{super().identity} {self.bands} {self._ranges} {extras}"

    @property
    def bytes_per_px(self) -> int:
        """The memory that one pixel of a picture takes."""
        return len(self.band_names) * (1 if self._gives_bytes and not self.extras else 4)

    @property
    def has_nodata_marker(self) -> bool:
        """Whether `collar` is a value such as -9999, which the file fails to declare as nodata."""
        return self.collar is not None and self.collar <= collar.MAX_SENTINEL

    @property
    def _gives_bytes(self) -> bool:
        return self.data_type == "uint8" and self.band_ranges is None

    @property
    def _ranges(self) -> BandRanges:
        defaults = [self._default_ranges.get(band, (0, self.full_scale)) for band in self.bands]
        return self.band_ranges or defaults

    @property
    def _data_labels(self) -> dict[int, BandLabel]:
        """The labels of all bands but alpha, in the order of their colour roles."""
        roles = {band: label.role for band, label in self._labels.items() if band != self._alpha}
        return {band: self._labels[band] for band in move_rgb_first(roles)}

    def read(self, grid: Grid, window: Window) -> Picture:
        """Read a window of `grid`, which covers the same ground as the image's own grid."""
        inside = window.clipped(grid.whole)
        if not inside.area:
            shape = (window.height, window.width)
            blank = np.full((len(self.band_names), *shape), np.uint8(FILL))
            return Picture(blank, np.zeros(shape, bool))
        # What is mirrored must not depend on how little of the window lies on the image.
        padding = max(window.width - inside.width, window.height - inside.height)
        if padding > min(inside[2:]) and (wider := _include_mirrored(window, grid.whole)) != window:
            pixels, valid = self.read(grid, wider)
            rows, cols = window.within(wider).slices
            return Picture(pixels[:, rows, cols], valid[rows, cols])
        pixels, valid = self._read_scaled(grid, inside)
        if not valid.all():
            context = inside.grown(nodata_fill.CONTEXT_PX).clipped(grid.whole)
            if context != inside:
                pixels, valid = self._read_scaled(grid, context)
            own = pixels[: len(self.bands)]
            np.copyto(own, FILL if own.dtype == np.uint8 else FILL / 255, where=~valid)
            part = inside.within(context)
            nodata_fill.mirror_into_nodata(pixels, valid, part)
            pixels, valid = pixels[:, *part.slices].copy(), valid[part.slices].copy()
        if inside == window:
            return Picture(pixels, valid)
        # Beyond its edge the image is mirrored: a flat border would be mapped as a habitat.
        rows, cols = inside.within(window).slices
        pads = [(rows.start, window.height - rows.stop), (cols.start, window.width - cols.stop)]
        return Picture(np.pad(pixels, [(0, 0), *pads], "symmetric"), np.pad(valid, pads))

    def select_bands(self, names: Sequence[str], band_order: Sequence[int] | None = None) -> None:
        """Select the bands that have `names`, unless BANDS chose them or the counts differ.

        A file that names none of its bands is taken in `band_order`, like the training file.
        """
        if self._has_chosen_bands:
            return
        labels = self._data_labels
        is_unnamed = not any(normalise_name(label.name) for label in labels.values())
        if band_order and is_unnamed and len(labels) == len(band_order):
            self.bands = [list(labels)[rank] for rank in band_order]
        else:
            self.bands = match_bands(names, labels, self.name) or self.bands

    def measure_radiometry(self) -> Radiometry:
        """Sample the raw values of the selected bands."""
        sample = np.hstack(self.sample() or [np.empty((len(self.bands), 0))], dtype=np.float32)
        if self.dataset.nodata:  # A pixel with data can still lack some bands.
            with np.errstate(over="ignore"):
                sample[sample == np.float32(self.dataset.nodata)] = np.nan
        bit_count = self.dataset.tags(self.bands[0], "IMAGE_STRUCTURE").get("NBITS")
        is_declared = bit_count and "int" in self.data_type
        declared = 2.0 ** int(bit_count) - 1 if is_declared else None
        return Radiometry(self.name, self.data_type, sample, declared)

    def fit_band_ranges(self, others: Sequence[Imagery] = ()) -> None:
        """Scale each band by its own percentiles. Byte imagery keeps the range 0 to 255.

        Those of `others` that have the same bands and unit are sampled too.
        """
        if self.data_type == "uint8" or not (sample := self.measure_radiometry().sample).size:
            return
        scaling = {"data_type": self.data_type, "full_scale": float(np.nanmax(abs(sample))) or 1}
        measured = (o.measure_radiometry() for o in others if len(o.bands) == len(self.bands))
        samples = [other.sample for other in measured if other.has_unit_of(scaling)]
        self.band_ranges = fit_ranges(np.hstack([sample, *samples]))

    def apply_scaling(self, scaling: dict[str, Any]) -> None:
        """Scale as the training imagery that a model's `scaling` describes."""
        factor = 1.0
        if not self.data_type == scaling["data_type"] == "uint8":
            factor = self.measure_radiometry().find_unit_factor(scaling)
        self.full_scale, self._default_ranges = round(scaling["full_scale"] * factor, 9), {}
        ranges = scaling.get("band_ranges", [])
        self.band_ranges = [(low * factor, high * factor) for low, high in ranges] or None

    def follow(self, recipe: dict[str, Any]) -> None:
        """Give the features that a forest was trained on, which only a stack of them can."""
        raise UserError("This model is a forest. Only segment can use it, and on one raster.")

    def valid(self, window: Window) -> Array:
        """Tell which pixels of a window of the image's own grid hold data."""
        return self._read_raw(self.grid, window)[1]

    def is_blank(self) -> bool:
        """Tell whether every pixel is nodata, or the image is wholly black or white."""
        tiles = (self._read_raw(self.grid, tile) for tile in self.grid.whole.tiles(256))
        return not any((valid & (raw != self._corner_fill)).any() for raw, valid in tiles)

    def share_with_data(self) -> float:
        """Estimate how much of the image is not nodata."""
        return float(np.mean([self.valid(w).mean() for w in get_sample_windows(self.grid.whole)]))

    def sample(self) -> list[Array]:
        """Return the (bands, n) raw values with data in small windows across the image."""

        def read_values(windows: list[Window]) -> Iterator[Array]:
            blocks = (self._read_raw(self.grid, window) for window in windows)
            return (raw[:, valid] for raw, valid in blocks if valid.any())

        whole = self.grid.whole
        # A narrow strip of data can lie between the sample windows.
        return list(read_values(get_sample_windows(whole))) or list(
            islice(read_values(whole.tiles(_FALLBACK_TILE_PX)), _FALLBACK_TILE_COUNT)
        )

    def _get_band_name(self, band: int) -> str:
        return self._labels[band].name

    def _is_exposure(self, corner_fill: float | None) -> bool:
        """Tell whether a flat corner is a photo's over- or underexposure, and not a collar."""
        is_jpeg = self.name.lower().endswith(_JPEG_SUFFIXES)
        is_white = (corner_fill or 0) > 0
        has_position = self.grid.crs is not None or not (
            self.grid.transform.is_identity or self.dataset.driver == "MEM"
        )
        return not has_position and (is_jpeg or is_white)

    def _read_scaled(self, grid: Grid, window: Window) -> Picture:
        pixels, valid = self._read_raw(grid, window)
        if not self._gives_bytes:
            black, white = np.array(self._ranges, np.float32).T[..., None, None]
            with np.errstate(over="ignore"):  # Nodata can be the lowest float.
                pixels = ((pixels.astype(np.float32) - black) / (white - black)).clip(0, 1)
        if self.extras:
            others = [extra.on(grid.part(window)) for extra in self.extras]
            pixels = np.concatenate([as_unit(pixels), *others])
        return Picture(pixels, valid)

    def _read_raw(self, grid: Grid, window: Window) -> tuple[Array, Array]:
        if self.collar is None:
            return self._read_flagged(grid, window)
        wider = window.grown(collar.REACH_PX).clipped(grid.whole)
        raw, valid = self._read_flagged(grid, wider)
        if grid.shape not in self._connectivity:
            self._connectivity[grid.shape] = collar.BorderConnectivity(
                lambda block: self._read_flagged(grid, block)[0], grid.whole, self.collar
            )
        is_connected = partial(self._connectivity[grid.shape].get_mask, wider)
        # Only byte imagery has the fringe that JPEG compression leaves.
        fringe_scale = 255 if self.data_type == "uint8" else 0
        valid &= ~collar.collar_mask(raw, self.collar, fringe_scale, is_connected)
        rows, cols = window.within(wider).slices
        return raw[:, rows, cols], valid[rows, cols]

    def _read_flagged(self, grid: Grid, window: Window) -> tuple[Array, Array]:
        """Read raw values, and which of them the file itself calls valid."""
        across, down = self.grid.width / grid.width, self.grid.height / grid.height
        source = rasterio.windows.Window(
            window.col * across, window.row * down, window.width * across, window.height * down
        )
        shape = (window.height, window.width)
        read = partial(
            self.dataset.read, self.bands, window=source, out_shape=(len(self.bands), *shape)
        )
        raw = read(resampling=Resampling.bilinear) if self._palette is None else read()
        if self.has_false_alpha and grid.shape != self.grid.shape and not raw.all():
            raw = np.where(raw == 0, read(), raw)  # GDAL interpolates only where alpha is not 0.
        if self._alpha is not None:
            valid = self.dataset.read(self._alpha, window=source, out_shape=shape) > 0
        elif self._has_mask:
            valid = self.dataset.read_masks(self.bands[0], window=source, out_shape=shape) > 0
        else:
            valid = np.ones(shape, bool)
        if self.dataset.nodata is not None:
            # A deep-blue pixel can have no red at all, so every band must be nodata.
            valid &= (raw != self.dataset.nodata).any(axis=0)
        if raw.dtype.kind == "f":
            valid &= np.isfinite(raw).all(axis=0)
        return raw if self._palette is None else self._palette[raw], valid

    def _chosen_bands(self, text: str) -> list[int]:
        parts = re.split(r"[\s,;]+", text.strip())
        if not all(part.isdecimal() and 1 <= int(part) <= self.dataset.count for part in parts):
            raise UserError(
                f"BANDS must list numbers from 1 to {self.dataset.count}, "
                f"the bands of {self.name}, not '{text}'."
            )
        return [int(part) for part in parts]

    def _corners(self) -> list[Array]:
        side, whole = collar.FLAT_SIDE_PX, self.grid.whole
        return [
            self.dataset.read(
                self.bands, window=rasterio_window(Window(col, row, side, side).clipped(whole))
            )
            for col in (0, whole.width - side)
            for row in (0, whole.height - side)
        ]
