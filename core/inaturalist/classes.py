"""The classes that a user makes of taxa."""

import re
from collections import Counter
from typing import NamedTuple

from ...errors import UserError
from ...progress import Progress
from ..classes import MAX_CLASS_ID, name_key
from ..survey.scores import parse_classes
from .names import TAXA, look_up, plain
from .service import Api, Record

_UNSAFE = re.compile(r'[\x00-\x20<>:"/\\|?*.]+')
# These would hide the folder from training, or start a formula in the credits.
_UNSAFE_FIRST = " _@=+-"
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_MAX_NAME_LETTERS = 60


class PhotoClass(NamedTuple):
    """A class, whose name is safe as a folder's, and the taxa that it merges."""

    name: str
    taxa: list[Record]


def choose_classes(api: Api, taxa: str, progress: Progress) -> list[PhotoClass]:
    """Look up `Abies, Moss = Hypnales + Sphagnum`. The first taxon names an unnamed class."""
    entries = parse_classes(taxa)
    if not entries or not all(plain(text) for _, texts in entries for text in texts):
        raise UserError("TAXA lacks a name. Write it like: Abies, Moss = Hypnales + Sphagnum")
    if len(entries) > MAX_CLASS_ID:
        raise UserError(f"TAXA lists {len(entries)} classes, but a map holds {MAX_CLASS_ID}.")
    classes = []
    for name, texts in progress.track(entries):
        found = [look_up(api, TAXA, text, progress) for text in texts]
        classes.append(PhotoClass(_folder_name(name or found[0]["name"], progress), found))
    _refuse_repeats(classes)
    return classes


def _folder_name(name: str, progress: Progress) -> str:
    safe = _UNSAFE.sub(" ", name).lstrip(_UNSAFE_FIRST)[:_MAX_NAME_LETTERS].strip()
    if not plain(safe):
        raise UserError(f"TAXA: '{name}' cannot name a folder. Use letters or digits.")
    if _WINDOWS_DEVICE.fullmatch(safe):
        safe += "_"
    if safe != name:
        progress.info(f"The class '{name}' is called '{safe}', to suit a folder.")
    return safe


def _refuse_repeats(classes: list[PhotoClass]) -> None:
    names = Counter(name_key(name) for name, _ in classes)
    ids = Counter(taxon["id"] for _, taxa in classes for taxon in taxa)
    for name, taxa in classes:
        for taxon in taxa:
            if ids[taxon["id"]] > 1:
                raise UserError(f"TAXA lists {taxon['name']} twice. Keep one.")
        if names[name_key(name)] > 1:
            raise UserError(f"TAXA has two classes called '{name}'. Rename one, or merge with +.")
