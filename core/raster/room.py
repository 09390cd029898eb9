"""Checking for disk space before long work."""

import shutil
from pathlib import Path

from ...errors import UserError
from .imagery import Imagery

# Compressed bytes for each pixel with data, at the low end of what real maps take.
_CLASS_BYTES, _FLOAT_BYTES = 0.03, 0.5


def require_room(path: Path, pixels: int, imagery: Imagery, float_bands: int) -> None:
    """Refuse to start a map, and some bands of floats, that can hardly fit beside `path`."""
    free, needed = (
        shutil.disk_usage(path.parent).free,
        pixels * (_CLASS_BYTES + _FLOAT_BYTES * float_bands),
    )
    # Finding how much of the imagery has data takes a moment, so it is done only when it matters.
    if free < needed and free < (needed := needed * imagery.share_with_data()):
        raise UserError(
            f"The results need about {needed / 1e6:,.0f} MB or more, but the disk of {path.name} "
            f"has {free / 1e6:,.0f} MB free. Make room, or choose another."
        )
