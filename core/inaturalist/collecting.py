"""Filling each class's folder up to its limit."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import requests

from ...errors import UserError
from ...progress import Progress
from .classes import PhotoClass
from .downloads import Allowance, DownloadError, NoServiceError, download
from .folder import PhotoFolder
from .search import Photo, Search
from .service import RESUME_HINT, prepare

PARALLEL_DOWNLOADS = 4
# Past these, the fault is not the photos', and trying all the others would take hours.
_MAX_OUTAGES_IN_A_ROW = 2 * PARALLEL_DOWNLOADS
_MAX_SKIPPED_OVER_KEPT = 50
_WIDEN_HINT = "Most photos are CC-BY-NC: see LICENCES, or widen PLACE or PROJECT."


@dataclass
class Tally:
    """What one run did."""

    fetched: int = 0
    skipped: int = 0


def fill_folder(credits_path: Path, search: Search, per_class: int, progress: Progress) -> Tally:
    """Fetch what each class lacks, into subfolders beside the credits."""
    folder = PhotoFolder(credits_path)
    with closing(folder.credits), requests.Session() as session:
        prepare(session)
        folder.restore_credits(search, progress)
        collector = _Collector(folder, session, per_class)
        share = 1 / len(search.classes)
        for index, photo_class in enumerate(search.classes):
            stage = progress.stage(
                index * share, (index + 1) * share, f"Fetching {photo_class.name}"
            )
            collector.fill(photo_class.name, search.photos(photo_class), stage)
            _report(photo_class, folder.credits.count(photo_class.name), per_class, stage)
        if not any(folder.credits.count(name) for name, _ in search.classes):
            raise UserError(f"No research-grade photo could be had for TAXA. {_WIDEN_HINT}")
    return collector.tally


def _report(photo_class: PhotoClass, count: int, wanted: int, progress: Progress) -> None:
    if count < wanted:
        progress.warn(f"{photo_class.name}: only {count} of {wanted} photos. {_WIDEN_HINT}")
    else:
        progress.info(f"{photo_class.name}: {count} photos.")


class _Collector:
    """Downloads run in threads. All else, and every change to the credits, is in the caller's."""

    def __init__(self, folder: PhotoFolder, session: requests.Session, per_class: int) -> None:
        self.tally = Tally()
        self._folder = folder
        self._session = session
        self._per_class = per_class
        self._allowance = Allowance(folder.earlier)
        # One photo can belong to several observations, even of different taxa.
        self._tried = set(folder.credits.photo_ids)
        self._outages_in_a_row = 0

    def fill(self, class_name: str, photos: Iterator[Photo], progress: Progress) -> None:
        """Download until the class is full or the photos run out."""
        untried = self._untried(photos)
        pending: deque[tuple[Photo, Future[None]]] = deque()
        with ThreadPoolExecutor(PARALLEL_DOWNLOADS) as pool:
            while (lacking := self._per_class - self._folder.credits.count(class_name)) > 0:
                progress.update(1 - lacking / self._per_class)
                for photo in islice(untried, min(lacking, PARALLEL_DOWNLOADS) - len(pending)):
                    self._allowance.wait(progress)
                    partial = self._folder.partial(photo)
                    pending.append(
                        (photo, pool.submit(download, self._session, photo.url, partial))
                    )
                if not pending:
                    break
                self._finish(*pending.popleft(), class_name, progress)

    def _untried(self, photos: Iterator[Photo]) -> Iterator[Photo]:
        for photo in photos:
            if photo.record["id"] not in self._tried:
                self._tried.add(photo.record["id"])
                yield photo

    def _finish(self, photo: Photo, job: Future[None], class_name: str, progress: Progress) -> None:
        partial = self._folder.partial(photo)
        error = job.exception()
        if partial.exists():
            self._allowance.spend(partial)
        self._outages_in_a_row = (
            self._outages_in_a_row + 1 if isinstance(error, NoServiceError) else 0
        )
        if error is None:
            self._folder.keep(photo, class_name)
            self.tally.fetched += 1
        elif isinstance(error, DownloadError):
            partial.unlink(missing_ok=True)
            progress.warn(f"Skipped {class_name}/{photo.file_name}: {error}.")
            self.tally.skipped += 1
            self._stop_if_hopeless(error)
        else:
            raise error

    def _stop_if_hopeless(self, error: DownloadError) -> None:
        excess = self.tally.skipped - len(self._folder.credits.photo_ids)
        if self._outages_in_a_row >= _MAX_OUTAGES_IN_A_ROW or excess >= _MAX_SKIPPED_OVER_KEPT:
            raise UserError(f"The downloads keep failing: {error}. {RESUME_HINT}")
