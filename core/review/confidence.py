"""How sure a model was of its map, from either of the rasters that `segment` can write."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..geo.grid import Grid, Window, sample_nearest
from ..raster.dataset import RasterFile
from ..raster.writing import RUN_TAG

# The maps that are written with a confidence.tif beside them.
_MAP_ENDINGS = ("classes.tif", "student.tif")


class Confidence(RasterFile):
    """One band of confidence, or a band of probability for each class, from 0 to 1."""

    def __init__(self, source: str | Path, parameter: str) -> None:
        super().__init__(source)
        self._parameter = parameter

    def read(self, window: Window) -> Array:
        """Return the winning class's probability, or NaN."""
        best = np.fmax.reduce(self.floats(window))
        if ((best < -0.001) | (best > 1.001)).any():
            raise UserError(
                f"{self._parameter}: {self.name} has values outside 0 to 1. "
                "Give the confidence or the probabilities that came with the map."
            )
        return best

    def sample(self, grid: Grid) -> Array:
        """Return the values at another grid's pixel centres, with 0 beyond the raster."""
        return sample_nearest(self.read, self.grid, grid)


def open_confidence(
    classes: str, given: str | Path | None, parameter: str, files: ExitStack, progress: Progress
) -> Confidence | None:
    """Open the confidence that was given, or else the one that was written with a map."""
    path = Path(classes)
    ending = next(filter(path.name.endswith, _MAP_ENDINGS), None)
    beside = ending and path.with_name(f"{path.name.removesuffix(ending)}confidence.tif")
    if not (source := given or (beside and beside.is_file() and beside)):
        return None
    confidence = files.enter_context(Confidence(source, parameter))
    with RasterFile(classes) as raster:
        marks = {own.dataset.tags().get(RUN_TAG) for own in (raster, confidence)}
        if not given and not (len(marks) == 1 and confidence.grid.matches(raster.grid)):
            return None
        if not raster.grid.window_of(confidence.grid).area:
            raise UserError(f"{parameter}: {confidence.name} does not overlap {raster.name}.")
    progress.info(f"The confidence of {path.name} is taken from {confidence.name}.")
    return confidence
