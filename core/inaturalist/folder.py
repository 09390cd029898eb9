"""A folder of photos and credits that stays sound whenever the process is killed.

A download goes to a hidden partial file, is credited, and only then takes its name. So
every photo has its credit, and a partial file marks the one row that may lack its photo.
"""

from collections import defaultdict
from pathlib import Path

from ...progress import Progress
from .credits import Credits, ids_in
from .search import Photo, Search

_PARTIAL_SUFFIX = ".part"
_NAMED = 5


class PhotoFolder:
    """The folder in which a credits file lies."""

    def __init__(self, credits_path: Path) -> None:
        self._root = credits_path.parent
        self._root.mkdir(parents=True, exist_ok=True)
        partials = list(self._root.glob(f".[0-9]*_[0-9]*{_PARTIAL_SUFFIX}"))
        self.credits = Credits(credits_path, {path.stem[1:] for path in partials})
        for path in partials:
            path.unlink()
        # Those that were set aside in folders of their own count too.
        self.earlier = {
            path: ids
            for path in self._root.glob("*/**/*_*")
            if (ids := ids_in(path.name)) and path.is_file()
        }

    def partial(self, photo: Photo) -> Path:
        """Return where to download a photo to."""
        return self._root / f".{photo.file_name}{_PARTIAL_SUFFIX}"

    def keep(self, photo: Photo, class_name: str) -> None:
        """Credit a finished download, and move it into its class."""
        file = Path(self.credits.folder_name(class_name), photo.file_name)
        (self._root / file.parent).mkdir(exist_ok=True)
        self.credits.add(file, photo.observation, photo.record)
        self.partial(photo).replace(self._root / file)

    def restore_credits(self, search: Search, progress: Progress) -> None:
        """Credit again the photos whose rows were deleted."""
        lost: dict[int, dict[int, Path]] = defaultdict(dict)
        for path, (observation_id, photo_id) in self.earlier.items():
            if photo_id not in self.credits.photo_ids:
                lost[observation_id][photo_id] = path.relative_to(self._root)
        for observation in search.observations_by_id(lost):
            for photo in observation.get("photos") or ():
                if file := lost[observation["id"]].pop(photo["id"], None):
                    self.credits.add(file, observation, photo)
        if left := sorted(str(file) for files in lost.values() for file in files.values()):
            progress.warn(
                f"{len(left)} photos have no credit and are not on iNaturalist, such as "
                f"{', '.join(left[:_NAMED])}. Remove them, unless they are your own."
            )
