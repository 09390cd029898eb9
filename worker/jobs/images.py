"""Going through an orthomosaic or a folder of photos, for the jobs that map either."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.arrays import Array
from ...core.photos.files import require_photos
from ...core.photos.imagery import open_imagery, open_or_skip
from ...core.raster.categories import get_auxiliary_path
from ...core.raster.dataset import file_identity
from ...core.raster.imagery import Imagery
from ...errors import UserError
from ...models.inference.segmentation import MapFiles
from ...progress import Progress
from ...steps.schema import is_folder
from ..blocks import Blocks
from .spreading import messages_in, messages_of


@dataclass(frozen=True)
class PhotoWork:
    """Maps one photo as a block: its result is what was said, some figures, and its files' bytes.

    `write` maps an image, and returns the figures. `wanted` says which files to write.
    """

    write: Callable[[Imagery, MapFiles, Progress], Sequence[float]]
    bands: str | None
    wanted: MapFiles

    def __call__(self, block: tuple[Path, str]) -> list[Array]:
        """Map a photo, which comes with its identity. A damaged or blank one has no files."""
        said = Progress()
        if (imagery := open_or_skip(block[0], self.bands, said)) is None:
            return [messages_of(said), np.empty(0)]
        with imagery, tempfile.TemporaryDirectory() as scratch:
            files = _files_for(
                Path("photo"), MapFiles._make(own and Path(scratch) for own in self.wanted)
            )
            figures = self.write(imagery, files, said)
            return [
                messages_of(said),
                np.array(figures, float),
                *(np.fromfile(path, np.uint8) for path in _written(files)),
            ]


def map_photos(source: str, work: PhotoWork, blocks: Blocks, progress: Progress) -> Array:
    """Fill the folders in `work.wanted`, and return the sums of the photos' figures."""
    photos, said, figures = require_photos(source), set[str](), []
    stems = _map_stems(photos, Path(source).absolute())
    with closing(blocks(work, [(own, file_identity(own)) for own in photos], 1)) as results:
        for photo, stem, (messages, own, *contents) in zip(
            progress.track(photos), stems, results, strict=True
        ):
            for kind, text in messages_in(messages):
                gist = text.replace(photo.name, "") if contents else text
                if gist not in said:  # Most of it is the same for every photo.
                    (progress.warn if kind == "warning" else progress.info)(text)
                said.add(gist)
            if contents:
                figures.append(own)
                for path, content in zip(
                    _written(_files_for(stem, work.wanted)), contents, strict=True
                ):
                    path.write_bytes(content.tobytes())
    if not figures:
        raise _none_usable(source)
    progress.info(f"Photos mapped: {len(figures):,} of {len(photos):,}.")
    return np.sum(figures, axis=0)


@contextmanager
def first_image(source: str, bands: str | None, maps: Path) -> Iterator[tuple[Imagery, Path]]:
    """Open an orthomosaic or a folder's first usable photo, and say where its map goes."""
    if not is_folder(source):
        with open_imagery(source, bands) as raster:
            yield raster, maps
        return
    photos = require_photos(source)
    for photo, stem in zip(photos, _map_stems(photos, Path(source).absolute()), strict=True):
        if imagery := open_or_skip(photo, bands, Progress()):
            with imagery:
                yield imagery, _files_for(stem, MapFiles(maps)).classes
            return
    raise _none_usable(source)


def _none_usable(source: str) -> UserError:
    return UserError(f"None of the photos in {source} can be used: they are damaged or blank.")


def _written(files: MapFiles) -> list[Path]:
    """List a photo's files. Only classes have names that need a style."""
    return [
        *filter(None, files),
        files.classes.with_suffix(".qml"),
        get_auxiliary_path(files.classes),
    ]


def _map_stems(photos: Sequence[Path], folder: Path) -> list[Path]:
    """Return each photo's place in the folder. It keeps its suffix if its stem is not unique."""
    taken = Counter((p.parent, name.casefold()) for p in photos for name in (p.stem, p.name))
    return [
        (p if taken[p.parent, p.stem.casefold()] > 1 else p.with_suffix("")).relative_to(folder)
        for p in photos
    ]


def _files_for(stem: Path, folders: MapFiles) -> MapFiles:
    paths = {}
    for kind, folder in folders._asdict().items():
        if folder:
            paths[kind] = folder / f"{stem}_{kind}.tif"
            paths[kind].parent.mkdir(parents=True, exist_ok=True)
    return MapFiles(**paths)
