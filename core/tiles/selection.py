"""Which tiles and classes are kept, and what each filter dropped."""

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array

# The authors' program has none, so rounding can make it reject a tile that is wholly covered.
COVERAGE_TOLERANCE = 0.001
_PRESENT_ABOVE = 0.5


class Selection:
    """The tiles that have passed every filter so far."""

    def __init__(self, kept: Array, progress: Progress) -> None:
        self.kept, self._progress = kept, progress

    def require(self, passes: Array, parameter: str, fault: str, remedy: str = "") -> None:
        """Apply a filter, and report it under the parameter that sets it."""
        before, self.kept = self.kept.sum(), self.kept & passes
        if not self.kept.any():
            raise UserError(
                f"No tile is left: {parameter} dropped the last {before:,}, {fault}. {remedy}"
            )
        dropped = before - self.kept.sum()
        self._progress.info(f"{parameter} dropped {dropped:,} of {before:,} tiles, {fault}.")


def warn_of_faint_tiles(weights: Array, progress: Progress) -> None:
    """Point out tiles whose labels would read as absences, whatever their frames had seen."""
    if faint := (weights < _PRESENT_ABOVE).sum():
        progress.warn(
            f"In {faint:,} of {len(weights):,} tiles no label can reach {_PRESENT_ABOVE}, because "
            "only a small part of a few footprints falls there. Raise TILE_SIZE, or leave out "
            "the survey's fringe with BOUNDARY."
        )


def common_classes(names: list[str], values: Array, min_tiles: int, progress: Progress) -> Array:
    """Tell which classes are present in enough of the tiles, given (tiles, classes) labels."""
    counts = (values > _PRESENT_ABOVE).sum(axis=0)
    is_common = counts >= min_tiles
    if not is_common.any():
        raise UserError(
            f"No class is left: the commonest, {names[counts.argmax()]}, is in "
            f"{counts.max():,} tiles. Lower MIN_TILES."
        )
    if rare := [f"{names[index]} ({counts[index]})" for index in np.flatnonzero(~is_common)]:
        progress.warn(f"MIN_TILES left out classes in too few tiles: {', '.join(rare)}.")
    return np.asarray(is_common)
