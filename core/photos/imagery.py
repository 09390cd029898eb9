"""A plain photo as imagery: decoded once, upright, and in RGB."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from affine import Affine
from PIL import Image
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import RasterioIOError

from ...errors import UserError
from ...progress import Progress
from ..raster.band_matching import is_spectral_name
from ..raster.band_roles import find_alpha_band
from ..raster.dataset import open_dataset
from ..raster.imagery import Imagery
from .files import PHOTO_SUFFIXES, UnreadablePhotoError, open_upright

# A larger image is streamed like any orthomosaic, so that memory stays in bounds.
MAX_DECODED_PX = 120_000_000
_RGBA = (ColorInterp.red, ColorInterp.green, ColorInterp.blue, ColorInterp.alpha)
# By EXIF orientation: the stored pixels' steps in x and y, per upright column and per row.
_TURNS = {
    2: (-1, 0, 0, 1),
    3: (-1, 0, 0, -1),
    4: (1, 0, 0, -1),
    5: (0, 1, 1, 0),
    6: (0, 1, -1, 0),
    7: (0, -1, -1, 0),
    8: (0, -1, 1, 0),
}


class Photo(Imagery):
    """A photo, held in memory. Its transparency is nodata."""

    def __init__(self, path: Path, bands: str | None = None) -> None:
        image = open_upright(path)
        planes = image.split()
        dataset = open_dataset(
            "",
            "w+",
            driver="MEM",
            dtype="uint8",
            count=len(planes),
            width=image.width,
            height=image.height,
            transform=_onto_stored(image.info["orientation"], *image.size),
        )
        dataset.colorinterp = _RGBA[: len(planes)]
        dataset.descriptions = [role.name for role in dataset.colorinterp]
        for band, plane in enumerate(planes, 1):
            dataset.write(np.asarray(plane)[None], [band])
        super().__init__(path, bands, dataset)


def open_imagery(source: str | Path, bands: str | None = None) -> Imagery:
    """Open an orthomosaic, or a single photo."""
    try:
        return Photo(Path(source), bands) if _is_plain(Path(source)) else Imagery(source, bands)
    except UnreadablePhotoError as error:
        raise UserError(f"Cannot open {Path(source).name}: {error.cause}") from error


def open_or_skip(path: Path, bands: str | None, progress: Progress) -> Imagery | None:
    """Open one of many images. One that is damaged or blank is named in a warning."""
    try:
        imagery = Photo(path, bands) if _is_plain(path) else _undamaged(path, bands)
    except UnreadablePhotoError as error:
        progress.warn(str(error))
        return None
    if not imagery.is_blank():
        return imagery
    with imagery:
        progress.warn(f"Skipped {path.name}, which is wholly transparent, black or white.")
    return None


def pixel_count(path: Path) -> int:
    """Return an image's size from its header, or 0 if it has none that can be read."""
    with suppress(OSError, ValueError, Image.DecompressionBombError), Image.open(path) as image:
        return image.width * image.height
    with suppress(RasterioIOError), open_dataset(path) as dataset:
        return dataset.width * dataset.height
    return 0


def _undamaged(path: Path, bands: str | None) -> Imagery:
    """Open a raster, and find any damage now, while it can still be skipped."""
    try:
        imagery = Imagery(path, bands)
        if imagery.grid.whole.area <= MAX_DECODED_PX:
            for strip in imagery.grid.whole.tiles(imagery.grid.width, 256):
                imagery.dataset.read(window=strip.slices)
    except RasterioIOError as error:
        raise UnreadablePhotoError(path, error.__cause__ or error) from error
    return imagery


def _is_plain(path: Path) -> bool:
    """Tell a photo from a raster whose place, size or bands Pillow would not honour."""
    if path.suffix.lower() not in PHOTO_SUFFIXES or not path.is_file():
        return False
    try:
        with open_dataset(path) as dataset:
            return (
                not dataset.crs
                and dataset.transform.is_identity
                and not (dataset.gcps[0] or dataset.rpcs)
                and dataset.width * dataset.height <= MAX_DECODED_PX
                and (dataset.driver != "GTiff" or _is_picture(dataset))
            )
    except RasterioIOError:
        return True  # Pillow knows other formats, or else names the damage.


def _is_picture(tiff: Any) -> bool:
    """Tell whether a TIFF is grey or RGB, with no nodata or mask besides its alpha."""
    colours = tuple(role for role in tiff.colorinterp if role != ColorInterp.alpha)
    flags = tiff.mask_flag_enums[0]
    if MaskFlags.all_valid not in flags and MaskFlags.alpha not in flags:
        return False
    if len(colours) < tiff.count and find_alpha_band(tiff) is None:
        return False
    if any(map(is_spectral_name, filter(None, tiff.descriptions))):
        return False  # Pillow would drop the names.
    if tiff.dtypes == ("uint16",):
        return True
    return tiff.dtypes[0] == "uint8" and (len(colours) == 1 or colours == _RGBA[:3])


def _onto_stored(orientation: int | None, width: int, height: int) -> Affine:
    """Lay upright pixels where QGIS draws the photo: as it is stored, hanging from y = 0."""
    if orientation not in _TURNS:
        return Affine.identity()
    a, b, d, e = _TURNS[orientation]
    left, top = max(-a * width - b * height, 0), max(-d * width - e * height, 0)
    return Affine.scale(1, -1) @ Affine(a, b, left, d, e, top)
