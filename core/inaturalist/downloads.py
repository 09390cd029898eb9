"""Downloading photos within iNaturalist's limits on media."""

import time
from collections import deque
from collections.abc import Iterable
from pathlib import Path

import requests

from ...progress import Progress
from ..photos.files import UnreadablePhotoError, open_upright
from . import service

MAX_PHOTO_BYTES = 20_000_000  # iNaturalist takes no larger upload.
# It may block for good whoever takes over 5 GB in an hour, or 24 GB in a day.
BYTES_BY_PERIOD_S = {3600: 4_500_000_000, 86_400: 23_000_000_000}
_CHUNK_BYTES = 2**16
_CHECKED_PX = 64


class DownloadError(Exception):
    """One photo could not be had. The message says why."""


class NoServiceError(DownloadError):
    """The fault lay with the connection or the server, even after retries."""


def download(session: requests.Session, url: str, path: Path) -> None:
    """Write a photo to a file, and check that all of it decodes."""
    try:
        with session.get(url, stream=True, timeout=service.TIMEOUT_S) as response:
            response.raise_for_status()
            _save(response, path)
    except requests.HTTPError as error:
        raise DownloadError(service.cause_of(error)) from error
    except requests.RequestException as error:
        raise NoServiceError(service.cause_of(error)) from error
    try:
        open_upright(path, _CHECKED_PX)
    except UnreadablePhotoError as error:
        raise DownloadError("it is not an image, or is damaged") from error


def _save(response: requests.Response, path: Path) -> None:
    with path.open("wb") as file:
        for chunk in response.iter_content(_CHUNK_BYTES):
            file.write(chunk)
            if file.tell() > MAX_PHOTO_BYTES:
                raise DownloadError(f"it is over {MAX_PHOTO_BYTES / 1e6:g} MB")


class Allowance:
    """How much was downloaded in the last hour and day. The files of earlier runs count."""

    def __init__(self, earlier: Iterable[Path]) -> None:
        self._recent = {period_s: deque[tuple[float, int]]() for period_s in BYTES_BY_PERIOD_S}
        self._spent_bytes = dict.fromkeys(BYTES_BY_PERIOD_S, 0)
        for path in sorted(earlier, key=lambda path: path.stat().st_mtime):
            self.spend(path)

    def spend(self, path: Path) -> None:
        """Count a downloaded file."""
        status = path.stat()
        for period_s, recent in self._recent.items():
            recent.append((min(status.st_mtime, time.time()), status.st_size))
            self._spent_bytes[period_s] += status.st_size

    def wait(self, progress: Progress) -> None:
        """Return once there is room for another download."""
        for period_s, limit_bytes in BYTES_BY_PERIOD_S.items():
            while self._spent_bytes[period_s] > limit_bytes:
                written_s, size = self._recent[period_s].popleft()
                self._spent_bytes[period_s] -= size
                if (wait_s := written_s + period_s - time.time()) > 0:
                    progress.info(
                        f"Pausing, to keep within {limit_bytes / 1e9:g} GB in "
                        f"{period_s / 3600:g} h as iNaturalist asks. You can cancel and resume."
                    )
                    time.sleep(wait_s)
