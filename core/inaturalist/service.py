"""Talking to iNaturalist at the pace that it asks for."""

from typing import Any

import requests
import urllib3
from pyinaturalist.session import ClientSession
from requests.adapters import HTTPAdapter
from requests_ratelimiter import BucketFullException, MemoryListBucket

from ...about import version
from ...errors import UserError

Record = dict[str, Any]

REQUESTS_PER_S = 1
REQUESTS_PER_DAY = 10_000
TIMEOUT_S = 30
# Doubled five times, the waits outlast the minute over which iNaturalist counts requests.
FIRST_WAIT_S = 2.0
RESUME_HINT = "Run again later with the same folder: what was fetched is kept."


class _Backoff(urllib3.Retry):
    def get_backoff_time(self) -> float:
        """Wait before the first retry too, which urllib3 would send at once."""
        return FIRST_WAIT_S * 2 ** (len(self.history) - 1)


def prepare(session: requests.Session) -> None:
    """Make a session say who is asking, and retry when the server is busy."""
    retries = _Backoff(total=5, connect=2, read=2, status_forcelist=(429, 500, 502, 503, 504))
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retries))
    session.headers["User-Agent"] = f"HabiTrace/{version()} {session.headers['User-Agent']!s}"


def cause_of(error: Exception) -> str:
    """Say in a few words why a request failed."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.RetryError):
        return "the server stayed busy or out of order"
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate was not accepted"
    if isinstance(error, (requests.ConnectionError, requests.Timeout)):
        return "there was no connection, or no answer in time"
    return "the answer was cut short, or was not iNaturalist's"


class Api:
    """Version 1 of the API, at any address."""

    def __init__(self, url: str) -> None:
        self._url = url.strip().rstrip("/")
        if not self._url.lower().startswith(("http://", "https://")):
            raise UserError(f"API_URL must start with https:// or http://, unlike '{url}'.")
        # By default, the cache and the count of requests are files in the user's home.
        self._session = ClientSession(
            cache_file=":memory:",
            bucket_class=MemoryListBucket,
            ratelimit_path=None,
            per_second=REQUESTS_PER_S,
            per_minute=0,
            burst=1,
            per_day=REQUESTS_PER_DAY,
            timeout=TIMEOUT_S,
        )
        self._session.settings.disabled = True  # No page is asked for twice.
        prepare(self._session)

    def close(self) -> None:
        """Hang up."""
        self._session.close()  # type: ignore[no-untyped-call]

    def results(self, endpoint: str, **query: Any) -> list[Record]:
        """Return one page of records."""
        # pyinaturalist's functions for each endpoint know only the public address.
        try:
            return self._session.request("GET", f"{self._url}/{endpoint}", **query).json()[
                "results"
            ]
        except BucketFullException as error:
            raise UserError(
                f"iNaturalist allows {REQUESTS_PER_DAY:,} requests a day. {RESUME_HINT}"
            ) from error
        except (requests.RequestException, urllib3.exceptions.HTTPError, KeyError) as error:
            raise UserError(
                f"Could not ask {self._url}: {cause_of(error)}. "
                f"Check the connection and API_URL. {RESUME_HINT}"
            ) from error
