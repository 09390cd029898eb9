"""What a network gave for each picture, kept on disk so that it is computed once."""

import time
import uuid
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from ..arrays import Array

MAX_CACHE_BYTES = 4 * 2**30
# Distinctive, because the cache may be told to share a folder with a user's own files.
CACHE_SUFFIX = ".habitrace-cache"
# A cancelled run loses at most this much work.
_SAVE_EVERY_S = 20

# Given the rows that are missing, yields some of those rows at a time, with their vectors.
Compute = Callable[[Sequence[int]], Iterable[tuple[list[int], Array]]]


def cached_vectors(folder: Path, keys: Sequence[str], compute: Compute) -> dict[int, Array]:
    """Return a vector for each row that has one. `folder` belongs to one network."""
    folder.mkdir(parents=True, exist_ok=True)
    stored = _read(folder, set(keys))
    found = {row: stored[key] for row, key in enumerate(keys) if key in stored}
    unsaved: dict[str, Array] = {}
    saved_at = time.monotonic()
    missing = [row for row in range(len(keys)) if row not in found]
    for rows, vectors in compute(missing) if missing else ():
        for row, vector in zip(rows, vectors, strict=True):
            found[row] = unsaved[keys[row]] = vector
        if time.monotonic() > saved_at + _SAVE_EVERY_S:
            _save(folder, unsaved)
            unsaved, saved_at = {}, time.monotonic()
    if unsaved:
        _save(folder, unsaved)
    trim_cache(folder.parent)
    return found


def _read(folder: Path, wanted: set[str]) -> dict[str, Array]:
    stored: dict[str, Array] = {}
    for path in folder.glob(f"*{CACHE_SUFFIX}"):
        try:
            with np.load(path) as shard:
                keys = shard["keys"].astype(str).tolist()
                if rows := [row for row, key in enumerate(keys) if key in wanted]:
                    stored |= zip((keys[row] for row in rows), shard["vectors"][rows], strict=True)
                    path.touch()
        except OSError, ValueError, EOFError, zipfile.BadZipFile:
            path.unlink(missing_ok=True)  # Cut short by a power failure; it can be made again.
    return stored


def _save(folder: Path, vectors: dict[str, Array]) -> None:
    path = folder / f"{uuid.uuid4().hex}.part"
    with path.open("wb") as file:
        np.savez(file, keys=np.array(list(vectors), "S"), vectors=np.stack(list(vectors.values())))
    path.rename(path.with_suffix(CACHE_SUFFIX))


def trim_cache(cache: Path) -> None:
    """Remove what was used longest ago, down to the limit."""
    total = 0
    shards = {path: path.stat() for path in cache.glob(f"*/*{CACHE_SUFFIX}")}
    for path in sorted(shards, key=lambda path: -shards[path].st_mtime):
        total += shards[path].st_size
        if total > MAX_CACHE_BYTES:
            path.unlink(missing_ok=True)
