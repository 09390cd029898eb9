"""The EXIF and XMP tags of a photo, read without decoding it."""

import math
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import ExifTags

from ..photos.files import reading_photo

# XMP holds a property as an attribute or as an element, as its last writer pleased.
# Numbers are decimals, or rationals such as 181/2.
_XMP_NUMBER = re.compile(rb""":(\w+)(?:=["']|>)\s*([-+]?\d+(?:\.\d+)?)(?:/(\d+))?\s*["'<]""")


@dataclass(frozen=True)
class Tags:
    """A photo's stored width and height, EXIF values by name, and XMP numbers by name."""

    size_px: tuple[int, int]
    exif: dict[str | None, Any]
    xmp: dict[str, float]

    def text(self, name: str) -> str:
        """Return an EXIF text without its padding, or an empty one."""
        value = self.exif.get(name, "")
        text = value.decode("latin-1") if isinstance(value, bytes) else str(value)
        return text.partition("\0")[0].strip()

    def number(self, name: str) -> float:
        """Return an EXIF number, or NaN. Minutes and seconds are added to degrees or hours."""
        value = self.exif.get(name, math.nan)
        parts = value if isinstance(value, (tuple, bytes)) else (value,)
        with suppress(TypeError, ValueError, IndexError):
            whole, rest = float(parts[0]), map(float, parts[1:3])
            # Some writers leave unused seconds as 0/0.
            return whole + sum(p / 60**n for n, p in enumerate(rest, 1) if not math.isnan(p))
        return math.nan


def read_tags(path: Path) -> Tags:
    """Read a photo's header."""
    # Pillow warns of each damaged tag, and goes on without it.
    with warnings.catch_warnings(action="ignore"), reading_photo(path) as image:
        exif = image.getexif()
        main = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
        gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
        size_px, packet = image.size, image.info.get("xmp")
    named = {ExifTags.TAGS.get(tag): value for tag, value in main.items()}
    named |= {ExifTags.GPSTAGS.get(tag): value for tag, value in gps.items()}
    properties = _XMP_NUMBER.findall(packet) if isinstance(packet, bytes) else []
    xmp = {
        name.decode(): float(numerator) / (float(denominator or 1) or math.nan)
        for name, numerator, denominator in properties
    }
    # XMP's exif namespace has the same GPS properties, and some writers use only that.
    named = {name: value for name, value in xmp.items() if name.startswith("GPS")} | named
    return Tags(size_px, named, xmp)
