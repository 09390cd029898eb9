"""The record of which files each step wrote into an output directory."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .geopackage import hash_geopackage

MANIFEST_NAME = ".habitrace.json"
_FORMAT_VERSION = 1


class Entry(NamedTuple):
    """The step that wrote a file, and the digest of what it wrote."""

    step: str
    sha256: str


class Manifest:
    """A directory's entries by path. It is empty if the manifest file is missing or damaged."""

    def __init__(self, directory: Path) -> None:
        self.directory, self.path = directory, directory / MANIFEST_NAME
        try:
            files = json.loads(self.path.read_bytes())["files"]
            entries = {directory / name: Entry(**entry) for name, entry in files.items()}
        except OSError, ValueError, LookupError, TypeError, AttributeError:
            entries = {}
        # Listed files can be deleted, so a manifest has no authority outside its directory.
        root = directory.resolve()
        parents = {path.parent for path in entries}
        inside = {parent for parent in parents if parent.resolve().is_relative_to(root)}
        self.entries = {path: entry for path, entry in entries.items() if path.parent in inside}

    def is_unmodified(self, path: Path) -> bool:
        """Tell whether a listed file still has the content that was recorded."""
        try:
            return hash_content(path) == self.entries[path].sha256
        except OSError, sqlite3.Error:
            return False

    def remove_entries(self, paths: Iterable[Path]) -> None:
        """Drop the entries of `paths`, where there are any."""
        for path in paths:
            self.entries.pop(path, None)

    def write(self, path: Path) -> None:
        """Write the entries to `path`, which the caller then renames to `self.path`."""
        files = {
            file.relative_to(self.directory).as_posix(): entry._asdict()
            for file, entry in sorted(self.entries.items())
        }
        text = json.dumps({"format_version": _FORMAT_VERSION, "files": files}, indent=1)
        path.write_text(text, encoding="ascii")


def hash_content(path: Path) -> str:
    """Return a digest that changes when a file is edited, and not when it is opened or copied."""
    if path.suffix.lower() == ".gpkg":
        return hash_geopackage(path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
