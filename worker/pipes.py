"""A worker's end of the pipes to QGIS."""

import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..errors import UnreadableError, UserError
from . import protocol
from .libraries import explaining_libraries


class Pipes:
    """Keeps the real pipes for messages, where libraries can neither print nor read."""

    def __init__(self) -> None:
        self.requests = os.fdopen(os.dup(0), encoding="utf-8")
        self._replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
        self._sending = threading.Lock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    def send(self, kind: str, value: Any) -> None:
        """Send one message. Any thread may."""
        with self._sending:
            self._replies.write(protocol.encode(kind, value))
            self._replies.flush()

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """Send what goes wrong inside, in place of raising it."""
        try:
            with explaining_libraries():
                yield
        except UserError as error:
            if isinstance(error, UnreadableError):
                self.send("unreadable", error.source)
            self.send("error", str(error))
        except Exception:  # noqa: BLE001  Whatever went wrong must reach QGIS.
            self.send("failure", traceback.format_exc())
