"""Finding the photos in a folder, and opening them as a viewer shows them."""

import os
import struct
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ...errors import UserError
from ..raster.imagery import FILL

PHOTO_SUFFIXES = (
    ".jpg", ".jpeg", ".jpe", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif", ".avif",
)  # fmt: skip
# The endings of the rasters that go with a photo, and may lie beside it.
LABEL_ENDINGS = ("_labels", "_label", "_mask", "_truth", "_classes")
_COMPANION_ENDINGS = (*LABEL_ENDINGS, "_confidence", "_probabilities")
MAX_PHOTOS = 2_000_000
MAX_PHOTO_PX = 250_000_000
Image.MAX_IMAGE_PIXELS = MAX_PHOTO_PX // 2  # Pillow refuses at twice its setting.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)
# What Pillow raises on damaged files.
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, struct.error, Image.DecompressionBombError)


class UnreadablePhotoError(UserError):
    """One photo cannot be used. Steps name it in a warning, and go on."""

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"Skipped {path.name}, which cannot be read: {cause}")
        self.cause = cause


def is_hidden(name: str) -> bool:
    """Tell whether a folder is the system's, or one that was set aside with a leading _."""
    return name.startswith((".", "_", "@"))


def find_files(folder: str | Path, suffixes: Collection[str]) -> list[Path]:
    """Return the files of these kinds in a folder and its subfolders, in a fixed order."""
    found: list[Path] = []
    for parent, subfolders, names in os.walk(Path(folder).absolute()):
        subfolders[:] = [name for name in subfolders if not is_hidden(name)]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += [path for path in paths if path.suffix.lower() in suffixes]
        if len(found) > MAX_PHOTOS:
            raise UserError(f"{folder} holds over {MAX_PHOTOS:,} photos. Take a part at a time.")
    return sorted(found)


def find_photos(folder: str | Path) -> list[Path]:
    """Return a folder's photos, without the labels and maps that lie among them."""
    return [path for path in find_files(folder, PHOTO_SUFFIXES) if not _is_companion(path)]


def require_photos(folder: str | Path) -> list[Path]:
    """Return a folder's photos, of which there must be some."""
    if photos := find_photos(folder):
        return photos
    raise UserError(f"{folder} holds no photos, such as .jpg, .png or .tif files.")


@contextmanager
def reading_photo(path: Path) -> Iterator[Image.Image]:
    """Open a photo. Any damage that shows within the block is an `UnreadablePhotoError`."""
    try:
        # Given a path, Pillow scrambles an uncompressed grey TIFF that has a quarter turn.
        with path.open("rb") as file, Image.open(file) as image:
            yield image
    except UnidentifiedImageError as error:
        raise UnreadablePhotoError(path, "it is no known kind of image") from error
    except _DAMAGE as error:
        raise UnreadablePhotoError(path, str(error).replace(str(path), path.name)) from error


def open_upright(path: Path, least_px: int | None = None) -> Image.Image:
    """Decode a photo to RGB, or to RGBA if it has transparency.

    With `least_px`, a JPEG is decoded at the smallest scale that leaves both sides that
    long, which is several times as quick. `info["orientation"]` is the EXIF code that was undone.
    """
    with reading_photo(path) as image:
        if least_px:
            image.draft("RGB", (least_px, least_px))
        orientation = image.getexif().get(ExifTags.Base.Orientation)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255.
            grey = np.asarray(image, np.float32)
            full_scale = next((s for s in (1, 255, 4095) if grey.max() <= s), 65535)
            image = Image.fromarray((grey * (255 / full_scale)).clip(0, 255).astype(np.uint8))
        image.info["orientation"] = orientation
        mode = "RGBA" if image.has_transparency_data else "RGB"
        return image if image.mode == mode else image.convert(mode)


def opaque(image: Image.Image) -> Image.Image:
    """Lay a photo over the grey that stands for missing ground."""
    if image.mode == "RGB":
        return image
    ground = Image.new("RGB", image.size, (FILL,) * 3)
    ground.paste(image, mask=image)
    return ground


def _is_companion(path: Path) -> bool:
    is_lossless = path.suffix.lower() in (".png", ".tif", ".tiff")
    return is_lossless and path.stem.lower().endswith(_COMPANION_ENDINGS)
