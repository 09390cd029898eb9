"""Where long work keeps its state until the step that it serves has finished."""

from __future__ import annotations

import hashlib
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from .locations import cache_folder

_KEPT_FOR_S = 14 * 24 * 3600
_in_use: ContextVar[list[Path]] = ContextVar("states in use")


@contextmanager
def removed_on_success() -> Iterator[None]:
    """Remove the states that a step has used, unless it fails or is interrupted."""
    used: list[Path] = []
    token = _in_use.set(used)
    try:
        yield
    finally:
        _in_use.reset(token)
    for path in used:
        _remove(path)


def state_file(identity: str, suffix: str) -> Path:
    """Return the path for the run that this text describes, and clear out abandoned ones."""
    folder = cache_folder() / "unfinished"
    folder.mkdir(parents=True, exist_ok=True)
    if not _in_use.get([]):  # Once for each step is enough.
        remove_abandoned(folder.glob("*"))
    path = folder / f"{hashlib.sha256(identity.encode(errors='replace')).hexdigest()[:24]}{suffix}"
    _in_use.get([]).append(path)
    return path


def remove_abandoned(paths: Iterable[Path]) -> None:
    """Remove those that nothing has touched for two weeks."""
    for path in paths:
        with suppress(OSError):  # Another run may finish meanwhile, or another user own it.
            if time.time() - path.stat().st_mtime > _KEPT_FOR_S:
                _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
