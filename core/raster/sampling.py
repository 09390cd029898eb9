"""The windows from which a raster's statistics are estimated."""

import numpy as np

from ..geo.grid import Window

SAMPLE_SIDE_PX = 64
_WINDOWS_PER_SIDE = 12


def get_sample_windows(whole: Window) -> list[Window]:
    """Return small windows, evenly spaced over `whole`. On a small raster they overlap."""
    cols, rows = (
        np.linspace(0, length - SAMPLE_SIDE_PX, _WINDOWS_PER_SIDE).astype(int).tolist()
        for length in (whole.width, whole.height)
    )
    side = SAMPLE_SIDE_PX
    return [Window(col, row, side, side).clipped(whole) for row in rows for col in cols]
