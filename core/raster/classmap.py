"""The one reader of class rasters: ours, others with a band of whole numbers, and RGB labels."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags

from ...errors import UserError
from ..arrays import Array
from ..classes import MAX_CLASS_ID, MAX_SOURCE_CLASSES, Legend, lookup_table, name_key, unnamed
from ..geo.grid import Grid, Window, sample_nearest
from .categories import Categories, read_categories
from .dataset import RasterFile, rasterio_window

CLASSES_TAG = "HABITRACE_CLASSES"
# The bands of what `mergelabels` writes. To all but training it is a class raster.
EVIDENCE_BANDS = ("class", "not_class", "weight_percent")
BLOCK_PX = 2048
# Even quantised imagery has more distinct values than this.
_MAX_UNNAMED_CLASSES = 64
_GREY_STEP = 0x010101
# What ENVI, ERDAS and others call value 0 where it is no class.
_NODATA_NAMES = {"0", "nodata", "unclassified", "unlabelled", "unlabeled"}


def list_evidence_bands(rejection_count: int) -> tuple[str, ...]:
    """Return the band names of merged labels with up to `rejection_count` rejections a pixel."""
    return (*EVIDENCE_BANDS, *(f"not_class_{n}" for n in range(2, rejection_count + 1)))


class ClassRaster(RasterFile):
    """Reads pixel values as the ids of `legend`, with 0 for no class.

    Nodata, masked pixels and negative values have no class. Nor has 0, if it is unnamed in a
    raster that declares no nodata.
    """

    def __init__(self, source: str | Path) -> None:
        super().__init__(source)
        dataset = self.dataset
        band_count = sum(role != ColorInterp.alpha for role in dataset.colorinterp)
        self.has_evidence = dataset.descriptions == list_evidence_bands(dataset.count - 2)
        self.rejection_bands = [
            name for name in dataset.descriptions if self.has_evidence and "not_class" in name
        ]
        self._data_type = np.dtype(dataset.dtypes[0])
        self._is_rgb = band_count == 3 and self._data_type == np.uint8 and not self.has_evidence
        if band_count != 1 and not (self.has_evidence or self._is_rgb):
            raise UserError(
                f"{self.name} has {band_count} bands, but a class raster has one band of class "
                "ids, or three 8-bit bands of class colours."
            )
        self._is_masked = MaskFlags.per_dataset in dataset.mask_flag_enums[0]
        self._nodata = dataset.nodata
        if self._is_rgb and self._nodata is not None:
            self._nodata *= _GREY_STEP
        stored = dataset.tags().get(CLASSES_TAG)
        self._stored = Legend.from_json(stored) if stored else Legend()
        self._is_zero_a_class = not stored and self._nodata != 0
        if self._is_zero_a_class and self._nodata is None:
            self._is_zero_a_class = (
                name_key(self._categories.names.get(0, "0")) not in _NODATA_NAMES
            )
        is_small = self._data_type.kind == "u" and self._data_type.itemsize <= 2
        self._values_are_ids = is_small and not (self._is_rgb or self._is_zero_a_class)
        if self._values_are_ids and not stored:
            keys = list(map(name_key, self._categories.names.values()))
            self._values_are_ids = len(set(keys)) == len(keys)

    @property
    def legend(self) -> Legend:
        """The stored classes, and one for any other value in the raster."""
        return self._coding[0]

    @property
    def ids_present(self) -> set[int]:
        """The ids of the classes that occur in the raster."""
        return {self._coding[1][value] for value in self._values_present}

    def use_byte_ids(self) -> None:
        """From now on, give `legend` and `read` ids that a byte raster can hold."""
        legend, moved = self.legend.to_byte_ids()
        if legend is not self.legend:
            self._coding = legend, {value: moved[old] for value, old in self._coding[1].items()}
            self._values_are_ids = False

    def read(self, window: Window, shape: tuple[int, int] | None = None) -> Array:
        """Return the ids in a window of the raster's own grid, decimated to `shape` if given."""
        values = self._read_values(window, shape)
        if self._values_are_ids:
            ids = values
            if self._nodata:
                ids[ids == self._nodata] = 0
        else:
            ids = self._convert_to_ids(values)
        if self._is_masked:
            ids[self._read_mask(window, shape) == 0] = 0
        return ids

    def sample(self, grid: Grid) -> Array:
        """Return the ids at another grid's pixel centres."""
        return sample_nearest(self.read, self.grid, grid)

    def sample_band(self, name: str, grid: Grid) -> Array:
        """Return a named band of merged labels at another grid's pixel centres."""
        band = self.dataset.descriptions.index(name) + 1
        return sample_nearest(
            lambda window: self.dataset.read(band, window=rasterio_window(window)), self.grid, grid
        )

    def lay_on(self, image: RasterFile) -> None:
        """Take an image's grid, pixel for pixel, unless a georeference places both."""
        own, other = self.grid, image.grid
        are_placed = not (own.transform.is_identity or other.transform.is_identity)
        if are_placed and ((own.crs and other.crs) or other.window_of(own).area):
            return
        if own.shape != other.shape:
            is_turned = own.shape == other.shape[::-1]
            raise UserError(
                f"{self.name} is {own.width} × {own.height} pixels, but {image.name} is "
                f"{other.width} × {other.height}. Labels need their photo's size"
                + (", the way up that a viewer shows it." if is_turned else ".")
            )
        self.grid = other

    def _read_values(self, window: Window, shape: tuple[int, int] | None = None) -> Array:
        """Return the first band, or colours packed as 0xRRGGBB."""
        source = rasterio_window(window)
        if not self._is_rgb:
            return np.asarray(self.dataset.read(1, window=source, out_shape=shape))
        red, green, blue = self.dataset.read(
            [1, 2, 3], window=source, out_shape=shape and (3, *shape), out_dtype="int32"
        )
        return np.asarray(red << 16 | green << 8 | blue)

    def _read_mask(self, window: Window, shape: tuple[int, int] | None = None) -> Array:
        source = rasterio_window(window)
        return np.asarray(self.dataset.read_masks(1, window=source, out_shape=shape))

    def _convert_to_ids(self, values: Array) -> Array:
        legend, id_by_value = self._coding
        id_type = np.min_scalar_type(max(legend.ids, default=0))
        if values.dtype.kind == "u" and values.itemsize <= 2:
            return lookup_table(id_by_value | {1 << 16: 0}).astype(id_type).take(values)
        # A last entry with id 0 takes the values beyond all known ones, and NaN.
        known = np.array([*sorted(id_by_value), np.inf])
        ids = np.array([id_by_value.get(value, 0) for value in known], id_type)
        indices = np.searchsorted(known[:-1], values)
        return np.asarray(ids[indices] * (known[indices] == values))

    @cached_property
    def _categories(self) -> Categories:
        return Categories({}, {}) if self._is_rgb else read_categories(self.dataset)

    @cached_property
    def _values_present(self) -> set[int]:
        """The pixel values that stand for a class."""
        present: set[int] = set()
        for window in self.grid.whole.tiles(BLOCK_PX):
            values = self._read_values(window).ravel()
            if self._is_masked:
                values = values[self._read_mask(window).ravel() > 0]
            # Maps have long runs of one class, so only the first pixel of each is looked up.
            values = np.append(values[:1], values[1:][values[1:] != values[:-1]])
            values = (
                np.flatnonzero(np.bincount(values))
                if values.dtype == np.uint8
                else np.unique(values[np.isfinite(values)])
            )
            values = values[values >= 0 if self._is_zero_a_class else values > 0]
            values = values[values != self._nodata]
            if (values % 1).any():
                raise UserError(
                    f"{self.name} is not a class raster: its values must be whole numbers."
                )
            present.update(map(int, values[: MAX_SOURCE_CLASSES + 1]))
            if self._is_rgb and len(present) > MAX_CLASS_ID:
                raise UserError(
                    f"{self.name} has 3 bands and over {MAX_CLASS_ID} colours, so it is not a "
                    "class raster. RGB labels need one colour for each class, with no "
                    "anti-aliasing or JPEG compression."
                )
            if len(present) > MAX_SOURCE_CLASSES:
                raise UserError(
                    f"{self.name} has over {MAX_SOURCE_CLASSES} different values; "
                    f"a class raster has at most {MAX_SOURCE_CLASSES}."
                )
        return present

    @cached_property
    def _coding(self) -> tuple[Legend, dict[int, int]]:
        """The legend, and the id of each pixel value that is a class."""
        values = self._values_present - set(self._stored.ids)
        legend, ids = Legend(), dict[int, int]()
        if values:
            legend, ids = self._code_colours(values) if self._is_rgb else self._code_values(values)
        ids |= {class_id: class_id for class_id in self._stored.ids}
        return Legend(
            tuple(sorted(self._stored.classes + legend.classes)),
            {**self._stored.codes, **legend.codes},
        ), ids

    def _code_values(self, values: set[int]) -> tuple[Legend, dict[int, int]]:
        names, colours = self._categories
        if palette := _read_palette(self.dataset):
            colours = colours | {value: f"#{bytes(rgb).hex()}" for value, rgb in palette.items()}
        # Values that share a name are one class, which the lowest of them numbers.
        spellings = {value: names.get(value, unnamed(value)) for value in sorted(values)}
        keys = {v: v if self._values_are_ids else name_key(n) for v, n in spellings.items()}
        first = {key: value for value, key in reversed(keys.items())}
        legend, ids = Legend.from_codes({value: spellings[value] for value in first.values()})
        legend = legend.recoloured({spellings[v]: colours.get(v, "") for v in first.values()})
        return legend, {value: ids[first[key]] for value, key in keys.items()}

    @staticmethod
    def _code_colours(colours: set[int]) -> tuple[Legend, dict[int, int]]:
        if all(colour == (colour & 0xFF) * _GREY_STEP for colour in colours):
            # Image editors save a one-band mask as three equal bands.
            legend, ids = Legend.from_codes({c & 0xFF: unnamed(c & 0xFF) for c in colours})
            return legend, {colour: ids[colour & 0xFF] for colour in colours}
        ids = {colour: class_id for class_id, colour in enumerate(sorted(colours), 1)}
        legend = Legend.of({class_id: f"#{colour:06x}" for colour, class_id in ids.items()})
        return legend.recoloured({name: name for name in legend.names}), ids


def is_class_raster(source: str) -> bool:
    """Tell a map, which has class names or a colour table that is not all grey, from an image."""
    with RasterFile(source) as raster:
        dataset = raster.dataset
        if CLASSES_TAG in dataset.tags():
            # Probabilities carry the tag too, with a band named after each class.
            names = Legend.from_json(dataset.tags()[CLASSES_TAG]).names
            return dataset.dtypes[0] == "uint8" or list(dataset.descriptions) != names
        is_coloured = any(len(set(rgb)) > 1 for rgb in _read_palette(dataset).values())
        return is_coloured or (dataset.count == 1 and bool(read_categories(dataset).names))


def has_few_values(source: str) -> bool:
    """Tell whether a raster with no names or colour table can still be read as a map."""
    try:
        with ClassRaster(source) as raster:
            return len(raster.legend) <= _MAX_UNNAMED_CLASSES
    except UserError:
        return False


def _read_palette(dataset: Any) -> dict[int, tuple[int, ...]]:
    has_palette = dataset.colorinterp[0] == ColorInterp.palette
    return {value: rgba[:3] for value, rgba in dataset.colormap(1).items()} if has_palette else {}
