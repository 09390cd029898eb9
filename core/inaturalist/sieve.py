"""Setting aside the photos that look nothing like a drone's view."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import Legend
from ..photos.files import find_photos
from .credits import ids_in

# Training passes over folders whose names start with an underscore.
SET_ASIDE = "_unsuitable"


class Sieve:
    """A filter's classes, and which of them mean that a photo stays."""

    def __init__(self, legend: Legend, keep: str) -> None:
        kept = {name.strip(): legend.find(name) for name in keep.split(",") if name.strip()}
        if unknown := [name for name, habitat in kept.items() if habitat is None]:
            raise UserError(
                f"The filter has no class called '{unknown[0]}'. "
                f"Set KEEP to the good ones among: {', '.join(legend.names)}."
            )
        self._names = legend.names
        self._keeps = np.array([habitat in kept.values() for habitat in legend])

    @staticmethod
    def candidates(folder: Path) -> list[Path]:
        """Return the fetched photos in the class folders. The user's own are never moved."""
        return [photo for photo in find_photos(folder) if ids_in(photo.name)]

    def set_aside(
        self, folder: Path, photos: Sequence[Path], scores: Array, progress: Progress
    ) -> int:
        """Move the photos whose best class is not one to keep, and count them."""
        reasons = Counter[str]()
        for photo, own in zip(photos, scores, strict=True):
            target = folder / SET_ASIDE / photo.relative_to(folder)
            if not (np.isnan(own[0]) or self._keeps[own.argmax()] or target.exists()):
                target.parent.mkdir(parents=True, exist_ok=True)
                photo.rename(target)
                reasons[self._names[own.argmax()]] += 1
        counts = "".join(f", {count} {reason}" for reason, count in reasons.most_common())
        progress.info(f"Moved {reasons.total()} of {len(photos)} photos to {SET_ASIDE}{counts}.")
        return reasons.total()
