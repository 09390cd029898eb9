"""Read the .cpc files of Coral Point Count with Excel extensions (CPCe)."""

import csv
from collections import Counter
from pathlib import Path

import numpy as np

from ...errors import UserError
from ..geo.vector import Features
from ..photos.files import find_files
from ..tables.reading import read_text
from .records import CoverRecords, Label

SUFFIX = ".cpc"
_MAX_FILE_BYTES = 2**20
# The image line and the four corners of the scored area precede the point count.
_POINT_COUNT_LINE = 5


def find_cpc_files(path: Path) -> list[Path]:
    """Return `path` if it is a .cpc file, or the .cpc files below it if it is a directory."""
    if path.is_dir():
        return find_files(path, [SUFFIX])
    return [path] if path.suffix.lower() == SUFFIX and path.exists() else []


def read_cpc(path: Path) -> CoverRecords:
    """Return the cover of the one photo that a .cpc file scores."""
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise UserError(f"{path.name} is over {_MAX_FILE_BYTES >> 20} MiB, so not a CPCe file.")
    try:
        lines = list(filter(any, csv.reader(read_text(path).splitlines())))
        image_path, point_count = lines[0][1], int(lines[_POINT_COUNT_LINE][0])
        start = _POINT_COUNT_LINE + 1 + point_count
        codes = [line[1].strip() for line in lines[start : start + point_count]]
    except (IndexError, ValueError, csv.Error) as error:
        raise UserError(
            f"{path.name} is not a CPCe file: it must hold an image path, four corners, a point "
            "count, and then the positions and codes of the points."
        ) from error
    if not 0 < len(codes) == point_count:
        raise UserError(
            f"{path.name} declares {point_count} points, but has codes for {len(codes)}. "
            "Save it again from CPCe."
        )
    # A photo that was renamed after scoring usually still shares its name with the .cpc file.
    fields = {"image": np.array([image_path], object), "file": np.array([path.name], object)}
    counts = Counter(codes)
    return CoverRecords(
        Features(path.name, None, np.full(1, None), fields),
        np.zeros(1, int),
        [Label(code) for code in counts],
        np.array([list(counts.values())]) / point_count,
    )
