"""The raw values that become 0 and 1 in a model's input.

A sample is a (bands, n) float array of raw values, with NaN for nodata.
"""

from typing import Any, NamedTuple

import numpy as np

from ...errors import UserError
from ..arrays import Array

type BandRanges = list[tuple[float, float]]

_FULL_SCALES = (1, 255, 4095, 16383, 65535)
# These are the top of a data type. The others also hold dark imagery of a greater bit depth.
_CERTAIN_FULL_SCALES = (1, 255, 65535)
# The highest values of 12 bits, of reflectance in ten-thousandths, and of 14 bits.
_SATURATION_VALUES = (4095, 10000, 16383)
# Byte values that were multiplied into a wider type have one of these steps.
_BYTE_STEPS = (257, 256, 16383 / 255, 64, 4095 / 255, 16)
# A band's range extends past these percentiles by this fraction, so that rare classes do not clip.
_RANGE_PERCENTILES, _RANGE_MARGIN = (0.2, 99.8), 0.15
_PEAK_PERCENTILE = 99.99
# A band whose peak is this many times the median band's has another unit, such as degrees.
_OUTLIER_RATIO = 20
# Peaks that differ by more than these ratios are not explained by exposure or by ground cover.
_MIN_PEAK_RATIO, _MIN_INTEGER_PEAK_RATIO, _MAX_PEAK_RATIO = 1 / 100, 1 / 250, 30


class Radiometry(NamedTuple):
    """An image's data type and sample, and the full scale that its NBITS metadata declares."""

    file_name: str
    data_type: str
    sample: Array
    declared_full_scale: float | None

    def infer_full_scale(self) -> float:
        """Estimate the value that means white in the first three bands."""
        return self.find_full_scale() or self._round_up_peak()

    def find_full_scale(self) -> float | None:
        """Return the value that means white, or None if a darker clip could suggest another."""
        if self.data_type == "uint8":
            return 255.0
        if self.declared_full_scale:
            return self.declared_full_scale
        full_scale = self._round_up_peak()
        if full_scale in _CERTAIN_FULL_SCALES:
            return full_scale
        values = np.unique(self.sample[:3][np.isfinite(self.sample[:3])])
        for step in _BYTE_STEPS if len(values) > 3 else ():
            if (
                values[-1] <= 255 * step + 1
                and (abs(values - np.rint(values / step) * step) < 1).all()
            ):
                return float(round(255 * step))
        return float(values[-1]) if values[-1] in _SATURATION_VALUES else None

    def get_default_ranges(self, full_scale: float) -> BandRanges:
        """Return 0 to `full_scale` per band, or a fitted range for a band that lies outside it."""
        limit = 2 if full_scale == 1 else full_scale
        medians, peaks = _get_percentiles(self.sample, (50, 99))
        return [
            (0, full_scale) if median >= 0 and peak <= limit else fitted
            for median, peak, fitted in zip(medians, peaks, fit_ranges(self.sample), strict=True)
        ]

    def has_unit_of(self, scaling: dict[str, Any]) -> bool:
        """Tell whether the values can be in the unit of the imagery that `scaling` describes."""
        data_types = {self.data_type, scaling["data_type"]}
        if "uint8" in data_types:
            return len(data_types) == 1
        peak = _get_percentiles(abs(self.sample), (_PEAK_PERCENTILE,)).max()
        ratio = peak / np.abs(scaling.get("band_ranges", scaling["full_scale"])).max()
        are_integers = all(np.dtype(name).kind != "f" for name in data_types)
        min_ratio = _MIN_INTEGER_PEAK_RATIO if are_integers else _MIN_PEAK_RATIO
        return bool(peak == 0 or min_ratio < ratio < _MAX_PEAK_RATIO)

    def find_unit_factor(self, scaling: dict[str, Any]) -> float:
        """Return the raw value that equals 1 in the training imagery that `scaling` describes."""
        if self.has_unit_of(scaling):
            return 1.0
        full_scale = self.find_full_scale()
        is_same_integer = self.data_type == scaling["data_type"] and "int" in self.data_type
        if full_scale and not is_same_integer:
            factor = float(full_scale / scaling["full_scale"])
            if "band_ranges" not in scaling:
                return factor
            low, high = np.array(scaling["band_ranges"]).T[..., None] * factor
            is_outside = (self.sample < low) | (self.sample > high)
            if scaling["full_scale"] in _CERTAIN_FULL_SCALES and is_outside.mean() < 0.5:
                return factor
        peak = _get_percentiles(self.sample, (100,)).max()
        raise UserError(
            f"The scale of {self.file_name} is ambiguous: it holds {self.data_type} values up to "
            f"{peak:g}, but the training imagery holds {scaling['data_type']} values on a scale "
            f"of {scaling['full_scale']:g}. Convert it to that type and unit, for example with "
            "gdal_translate -ot and -scale, or train a model on this kind of imagery."
        )

    def _round_up_peak(self) -> float:
        peaks = _get_percentiles(self.sample[:3], (_PEAK_PERCENTILE,))[0]
        typical = np.quantile(peaks, 0.5, method="lower")
        peak = float(peaks[(peaks <= _OUTLIER_RATIO * typical) | (typical <= 0)].max())
        # Reflectance exceeds 1 in glint.
        return float(next((s for s in _FULL_SCALES if peak <= (2 if s == 1 else s)), peak))


def fit_ranges(sample: Array) -> BandRanges:
    """Return each band's range, from its own percentiles."""
    low, high = _get_percentiles(sample, _RANGE_PERCENTILES)
    margin = _RANGE_MARGIN * np.where(high > low, high - low, np.abs(high) + 1)
    return list(zip((low - margin).tolist(), (high + margin).tolist(), strict=True))


def _get_percentiles(sample: Array, percentiles: tuple[float, ...]) -> Array:
    """Return (percentiles, bands) values, with 0 for a band that has no data."""
    bands = (band[np.isfinite(band)] for band in sample)
    return np.array([np.percentile(b if len(b) else [0], percentiles) for b in bands], float).T
