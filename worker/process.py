"""Run a child process from QGIS without freezing it or passing on its libraries."""

from __future__ import annotations

import os
import queue
import subprocess  # nosec B404
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Callable, NamedTuple

Child = subprocess.Popen[str]
_POLL_S = 0.05
_TAIL_LINES = 25
_QGIS_VARIABLES = (
    "PROJ_LIB",
    "PROJ_DATA",
    "PROJ_NETWORK",
    "GDAL_DATA",
    "GDAL_DRIVER_PATH",
    "QT_PLUGIN_PATH",
    "QGIS_PREFIX_PATH",
    "VIRTUAL_ENV",
)
_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH")


class Cancelled(Exception):
    """The user stopped the run."""


class Ending(NamedTuple):
    """How a child process ended."""

    exit_code: int
    error_tail: str


def clean_variables() -> dict[str, str]:
    """Copy the environment variables, less those that lead to QGIS's Python, GDAL or PROJ."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PYTHON", "DYLD_")) and name not in _QGIS_VARIABLES
    }
    roots = [os.environ.get(name, "") for name in ("QGIS_PREFIX_PATH", "OSGEO4W_ROOT")]
    # A QGIS from a Linux distribution shares its prefix with the system's programs.
    roots = [root for root in roots if root not in ("", "/usr", "/usr/local")]
    for name in variables.keys() & _SEARCH_PATHS:
        variables[name] = os.pathsep.join(
            entry
            for entry in variables[name].split(os.pathsep)
            if not any(Path(entry).is_relative_to(root) for root in roots)
        )
    return variables


def start_child(command: Sequence[str | Path], variables: Mapping[str, str] | None = None) -> Child:
    """Start a command for `run_child`."""
    return subprocess.Popen(  # nosec B603  # Our own commands, with no shell.
        [str(part) for part in command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**clean_variables(), **(variables or {})},
        encoding="utf-8",
        errors="replace",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def run_child(
    command: Sequence[str | Path],
    on_line: Callable[[str], None],
    is_cancelled: Callable[[], bool],
    request: str = "",
    started: Child | None = None,
    variables: Mapping[str, str] | None = None,
) -> Ending:
    """Run a command, unless it has been `started`, passing on each line that it prints.

    Its standard input receives `request` and stays open, so that a worker can take
    the end of input as the sign to stop, whether QGIS cancelled or died.

    Raises:
        Cancelled: once the child is gone, if `is_cancelled` became true.
    """
    child = started or start_child(command, variables)
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    tail: deque[str | None] = deque(maxlen=_TAIL_LINES)
    _drain(child.stdout, lines.put)
    error_reader = _drain(child.stderr, tail.append)
    try:
        _send(child.stdin, request)
        while True:
            if is_cancelled():
                raise Cancelled
            with suppress(queue.Empty):
                if (line := lines.get(timeout=_POLL_S)) is None:
                    break
                on_line(line)
    finally:
        _stop(child)
    error_reader.join(timeout=1)
    return Ending(child.returncode, "\n".join(filter(None, tail)))


def _drain(stream: IO[str] | None, put: Callable[[str | None], None]) -> threading.Thread:
    def read() -> None:
        if stream is not None:
            with stream:
                for line in stream:
                    put(line.rstrip())
        put(None)

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    return thread


def _send(stream: IO[str] | None, text: str) -> None:
    # A child that died at start-up is reported by its exit code, not by this pipe.
    with suppress(OSError):
        if stream is not None:
            stream.write(text)
            stream.flush()


def _stop(child: Child) -> None:
    with suppress(OSError):
        if child.stdin is not None:
            child.stdin.close()
    try:
        child.wait(timeout=1)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
