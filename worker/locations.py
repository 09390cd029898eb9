"""Where HabiTrace keeps what it downloads: outside the plugin folder, which upgrades delete."""

from __future__ import annotations

import os
import sys
from pathlib import Path


def home() -> Path:
    """Return the folder for environments and pretrained weights."""
    if chosen := os.environ.get("HABITRACE_HOME"):
        return Path(chosen)
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "habitrace")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/habitrace"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "habitrace")


def cache_folder() -> Path:
    """Return the folder of features, scores and unfinished training, which can be made again."""
    return Path(os.environ.get("HABITRACE_CACHE") or home() / "cache")


def pretrained_folder() -> Path:
    """Return the folder of pretrained weights."""
    return home() / "pretrained"


def get_training_record_directory() -> Path:
    """Return the directory that keeps each model's training points, for `evaluate`."""
    return home() / "training-points"
