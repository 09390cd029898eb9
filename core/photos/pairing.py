"""Pairing photos, their labels and their maps by name."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import UserError
from .files import LABEL_ENDINGS, PHOTO_SUFFIXES, find_files, require_photos

MAP_ENDING = "_classes"
NAMING = "The labels of x.jpg are a .tif or .png called x, x_labels, x_mask or x_classes."
_CLASS_SUFFIXES = (".tif", ".tiff", ".png")
# Which file counts, where a photo has several. Real labels come before a model's.
_PREFERENCE = (*(ending for ending in LABEL_ENDINGS if ending != MAP_ENDING), "", MAP_ENDING)
_NAMES_SHOWN = 5


class Named(NamedTuple):
    """A photo or a class raster, and what its name says of the photo, in lower case."""

    path: Path
    subfolder: Path  # Under the folder that the user gave.
    stem: str
    suffix: str  # The photo's, if known.
    ending: str = ""
    source: int = 0  # Which of several folders it is in, where their order pairs them.

    @property
    def shown(self) -> str:
        """The name for messages and reports."""
        return (self.subfolder / self.path.name).as_posix()


class Pairs(NamedTuple):
    """The labels of each photo or map that has some, and the labels that have neither."""

    labels: dict[Named, Named]
    left_over: list[Named]


def named_photos(source: str, position: int = 0) -> list[Named]:
    """Return a folder's photos, or the one file given."""
    root = Path(source).absolute()
    return [
        Named(path, _subfolder(path, root), path.stem.casefold(), path.suffix.lower(), "", position)
        for path in (require_photos(root) if root.is_dir() else [root])
    ]


def named_class_rasters(source: str, position: int = 0) -> list[Named]:
    """Return a folder's class rasters, or the one file given."""
    root = Path(source).absolute()
    if not root.is_dir():
        return [_class_raster(root, root, position)]
    files = [
        _class_raster(path, root, position)
        for path in find_files(root, PHOTO_SUFFIXES)
        if not path.stem.lower().endswith(("_confidence", "_probabilities"))
    ]
    rasters = [file for file in files if file.path.suffix.lower() in _CLASS_SUFFIXES]
    marked = {(file.subfolder, file.stem) for file in rasters if file.ending}
    # Where labels lie beside their photos, a file with no ending is a photo.
    if any(not file.ending and (file.subfolder, file.stem) in marked for file in files):
        return [file for file in rasters if file.ending]
    return rasters


def named_maps(source: str) -> list[Named]:
    """Return a folder's class rasters or, if a model made some of them, only those."""
    rasters = named_class_rasters(source)
    return [file for file in rasters if file.ending == MAP_ENDING] or rasters


def pair(subjects: Sequence[Named], labels: Iterable[Named]) -> Pairs:
    """Find the labels of photos or maps: beside them, in a like subfolder, or else anywhere."""
    paired: dict[Named, Named] = {}
    waiting = sorted(labels, key=lambda label: _PREFERENCE.index(label.ending))
    places: list[Callable[[Named], Hashable]] = [
        lambda file: file.path.parent,
        lambda file: (file.source, file.subfolder.as_posix().casefold()),
        lambda file: None,
    ]
    for place in places:
        found, waiting = _pair_within(place, subjects, waiting, paired)
        paired |= found
    best = {(label.subfolder, label.stem, label.suffix): label for label in reversed(waiting)}
    return Pairs({s: paired[s] for s in subjects if s in paired}, sorted(best.values()))


def some_of(files: Sequence[Named]) -> str:
    """List the first few of many files."""
    more = f" and {len(files) - _NAMES_SHOWN:,} more" if len(files) > _NAMES_SHOWN else ""
    return ", ".join(file.shown for file in files[:_NAMES_SHOWN]) + more


def _pair_within(
    place: Callable[[Named], Hashable],
    subjects: Sequence[Named],
    labels: Sequence[Named],
    paired: dict[Named, Named],
) -> tuple[dict[Named, Named], list[Named]]:
    """Return new pairs among files in one place, and the labels that are still free."""
    groups = defaultdict(list)
    for subject in subjects:
        groups[place(subject), subject.stem].append(subject)
    found: dict[Named, Named] = {}
    free = []
    for label in labels:
        fitting = [s for s in groups.get((place(label), label.stem), ()) if _fits(s, label)]
        if all(subject in paired for subject in fitting):
            free.append(label)
            continue
        if len(fitting) > 1:
            raise _ambiguous(label, fitting)
        chosen = found.setdefault(fitting[0], label)
        if chosen.ending == label.ending and chosen.subfolder != label.subfolder:
            raise _ambiguous(fitting[0], [chosen, label])
    return found, free


def _fits(subject: Named, label: Named) -> bool:
    suffixes_agree = subject.suffix == label.suffix or not (subject.suffix and label.suffix)
    return suffixes_agree and subject.path != label.path


def _ambiguous(file: Named, others: Sequence[Named]) -> UserError:
    return UserError(
        f"{file.shown} could go with any of {some_of(others)}. Keep labels in subfolders like "
        "their photos', and tell x.jpg from x.png by a name such as x.jpg_labels.tif."
    )


def _class_raster(path: Path, root: Path, position: int) -> Named:
    name = path.stem.casefold()
    ending = next((ending for ending in LABEL_ENDINGS if name.endswith(ending)), "")
    name = name.removesuffix(ending)
    suffix = next((suffix for suffix in PHOTO_SUFFIXES if name.endswith(suffix)), "")
    return Named(path, _subfolder(path, root), name.removesuffix(suffix), suffix, ending, position)


def _subfolder(path: Path, root: Path) -> Path:
    return Path(*path.parts[len(root.parts) : -1])
