"""Examples sorted into a folder per class."""

from pathlib import Path

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..classes import name_key
from ..photos.files import PHOTO_SUFFIXES, find_photos, is_hidden
from ..tiles.fields import TRAIN
from .examples import SINGLE_LABEL, Examples, named_targets, split_named
from .pictures import PhotoFile

CREDITS = "credits.csv"


def label_tables(folder: Path) -> list[Path]:
    """Return the tables that label a folder's photos, unless it has class folders."""
    tables = [p for p in sorted(folder.iterdir()) if p.suffix.lower() in (".csv", ".tsv")]
    tables = [path for path in tables if path.name != CREDITS and not is_hidden(path.name)]
    has_classes = sum(not split_named(path.name) for path in subfolders(folder)) > 1
    return [] if has_classes else tables


def subfolders(folder: Path) -> list[Path]:
    """Return a folder's own subfolders, less those set aside."""
    return sorted(path for path in folder.iterdir() if path.is_dir() and not is_hidden(path.name))


def folder_examples(folder: Path, progress: Progress) -> Examples:
    """Read class folders, which may lie inside folders called train, val and test."""
    parts = {path: split_named(path.name) or "" for path in subfolders(folder)}
    if not all(parts.values()):
        parts = {folder: TRAIN}
    found = [
        (photo, class_folder.name, split)
        for part, split in parts.items()
        for class_folder in _class_folders(part, progress)
        for photo in _photos_of(class_folder)
    ]
    if len({name_key(name) for _, name, _ in found}) < 2:
        raise UserError(
            f"{folder} needs a subfolder of photos for each class, and two classes at least; "
            "or else a table of photos and their labels."
        )
    photos, names, splits = zip(*found, strict=True)
    # fetchphotos starts each name with its observation, whose photos show the same plant.
    is_fetched = (folder / CREDITS).is_file()
    groups = [_observation(photo) if is_fetched else str(photo) for photo in photos]
    return Examples(
        [PhotoFile(photo) for photo in photos],
        *named_targets([[name] for name in names]),
        task=SINGLE_LABEL,
        splits=np.array(splits),
        groups=np.unique(groups, return_inverse=True)[1],
        strata=np.zeros(len(photos), int),
    )


def _class_folders(folder: Path, progress: Progress) -> list[Path]:
    if loose := sum(path.suffix.lower() in PHOTO_SUFFIXES for path in folder.iterdir()):
        progress.warn(f"{loose} photos lie in {folder.name} but in no class folder: not used.")
    return subfolders(folder)


def _photos_of(class_folder: Path) -> list[Path]:
    if photos := find_photos(class_folder):
        return photos
    raise UserError(
        f"The class folder {class_folder} holds no photos. Add some, or remove the folder."
    )


def _observation(photo: Path) -> str:
    observation, _, number = photo.stem.partition("_")
    return observation if observation.isdecimal() and number.isdecimal() else str(photo)
