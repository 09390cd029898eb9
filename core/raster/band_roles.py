"""Bands whose GDAL colour interpretation is misleading: false alpha, and grey palettes."""

import re
from itertools import islice
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp

from ...errors import UserError
from ..arrays import Array
from ..geo.grid import Window
from .band_matching import is_spectral_name, normalise_name
from .sampling import get_sample_windows

_MASK_DESCRIPTION = re.compile("alpha|mask|transparen|opacity|valid|coverage", re.IGNORECASE)
_OPAQUE_VALUES = (255, 65535)
_MIN_OPAQUE_SHARE = 0.25
_ALPHA_WINDOW_COUNT = 12


def find_alpha_band(dataset: Any) -> int | None:
    """Return the number of the band that holds transparency.

    GDAL tags the fourth of four byte bands as alpha by default, also if it is near infrared.
    """
    tagged = (i for i, role in enumerate(dataset.colorinterp, 1) if role == ColorInterp.alpha)
    return next((band for band in tagged if _holds_transparency(dataset, band)), None)


def read_grey_palette(dataset: Any, band: int, file_name: str) -> Array | None:
    """Return the lookup table from `band`'s values to grey, or None if it changes nothing."""
    if dataset.colorinterp[band - 1] != ColorInterp.palette:
        return None
    data_type = dataset.dtypes[band - 1]
    identity = np.arange(np.iinfo(data_type).max + 1).astype(data_type)
    table = identity.copy()
    for value, (red, green, blue, _) in dataset.colormap(band).items():
        if value != dataset.nodata:
            if not red == green == blue:
                raise UserError(f"{file_name} holds colour-table codes. Give the RGB orthomosaic.")
            table[value] = red
    return None if np.array_equal(table, identity) else table


def _holds_transparency(dataset: Any, band: int) -> bool:
    description = dataset.descriptions[band - 1] or ""
    if _MASK_DESCRIPTION.search(description):
        return True
    windows = get_sample_windows(Window(0, 0, dataset.width, dataset.height))
    order = np.random.default_rng(0).permutation(len(windows))
    blocks = (dataset.read(band, window=windows[index].slices) for index in order)
    visible = list(
        islice((block[block > 0] for block in blocks if block.any()), _ALPHA_WINDOW_COUNT)
    )
    values = np.concatenate(visible) if visible else np.zeros(1)
    if np.isin(values, _OPAQUE_VALUES).mean() >= _MIN_OPAQUE_SHARE:
        return not is_spectral_name(description)
    return not normalise_name(description) and bool(values.min() == values.max())
