"""Serve the dock's calls until its pipe closes.

Each lane is a thread that works on the latest call made to it. A call's handler yields
replies, and is dropped at its next one once a later call is waiting.
"""

import os
import queue
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .. import protocol
from ..pipes import Pipes
from .rendered import Renderer
from .session import Session

# Those that encode have lanes of their own, so that the preview never waits for them.
_LANES = {
    "open": "view",
    "view": "view",
    "preview": "preview",
    "outline": "outline",
    "search": "search",
    "propose": "search",
}


def serve() -> None:
    """Answer calls, then end the process."""
    pipes = Pipes()
    with tempfile.TemporaryDirectory(prefix="habitrace-", ignore_cleanup_errors=True) as scratch:
        renderer = Renderer(pipes.send, Path(scratch))
        session = Session(renderer)
        lanes = {name: _start_lane(pipes) for name in set(_LANES.values())}
        for line in pipes.requests:
            kind, value = protocol.decode(line)
            if kind == "rendered":
                renderer.finish(**value)
            else:
                call = value.pop("call")
                lanes[_LANES[kind]].put((call, getattr(session, kind), value))
    os._exit(0)


Call = tuple[int, Callable[..., Iterator[dict[str, Any]]], dict[str, Any]]


def _start_lane(pipes: Pipes) -> queue.SimpleQueue[Call]:
    calls: queue.SimpleQueue[Call] = queue.SimpleQueue()

    def work() -> None:
        while True:
            call, handler, arguments = calls.get()
            if not calls.empty() and handler.__name__ != "open":
                continue
            with pipes.reporting_errors():
                for reply in handler(**arguments):
                    pipes.send("reply", {"call": call, **reply})
                    if not calls.empty():
                        break

    threading.Thread(target=work, daemon=True).start()
    return calls
