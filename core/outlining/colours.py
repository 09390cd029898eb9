"""Any raster file as the red, green and blue bytes that SAM was trained on."""

import numpy as np

from ..geo.grid import Grid, Window
from ..raster.imagery import Imagery, Picture, as_bytes

_STRETCH_PERCENTILES = (0.5, 99.5)


class FileColours:
    """The first three bands, or the first as grey. Anything but bytes is stretched to be seen."""

    def __init__(self, imagery: Imagery) -> None:
        self._imagery, self.grid = imagery, imagery.grid
        imagery.bands = imagery.bands[:3] if len(imagery.bands) > 2 else imagery.bands[:1]
        if imagery.data_type != "uint8" and (sample := imagery.sample()):
            # One stretch for all bands and chips, so that colours stay comparable.
            low, high = np.percentile(np.concatenate(sample, axis=1), _STRETCH_PERCENTILES)
            if high > low:
                imagery.band_ranges = [(float(low), float(high))] * len(imagery.bands)

    def read(self, grid: Grid, window: Window) -> Picture:
        """Read a window of `grid`, which covers the same ground as the image's own grid."""
        pixels, valid = self._imagery.read(grid, window)
        return Picture(np.broadcast_to(as_bytes(pixels), (3, *valid.shape)), valid)
