"""A report on this installation that is safe to post in public."""

from __future__ import annotations

import os
import platform
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Callable

from ..about import version
from .environment import launch_command
from .locations import home, pretrained_folder
from .process import run_child

# Only their names are reported: a proxy's address may hold a password.
_RELEVANT = re.compile(r"^(HABITRACE|HF|PIP|PYTHON|PROJ|GDAL|CUDA|SSL)|_PROXY$|_CA_BUNDLE$", re.I)


def write_diagnostics(
    path: Path, python: Path, facts: Mapping[str, str], is_cancelled: Callable[[], bool]
) -> None:
    """Describe the computer and the worker's libraries, after the caller's own `facts`."""
    disk = next(folder for folder in (home(), *home().absolute().parents) if folder.exists())
    found = {
        "HabiTrace": version(),
        **facts,
        "System": f"{platform.platform()}, {os.cpu_count()} cores",
        "Folder": f"{home()}, with {shutil.disk_usage(disk).free / 1e9:.1f} GB free",
        "Variables set": ", ".join(sorted(filter(_RELEVANT.search, os.environ))),
        "Default weights": "there" if pretrained_folder().is_dir() else "missing",
        "Worker": f"{python}" if python.exists() else f"{python} is missing; run set-up",
    }
    lines = [f"{name}: {value}" for name, value in found.items()]
    if python.exists():
        ending = run_child(launch_command(python, "probe", "training"), lines.append, is_cancelled)
        lines += [ending.error_tail, f"Exit code: {ending.exit_code}"]
    path.parent.mkdir(parents=True, exist_ok=True)
    text = without_secrets("\n".join(filter(None, lines)))
    path.write_text(text.replace(str(Path.home()), "~") + "\n", encoding="utf-8")


def without_secrets(text: str) -> str:
    """Blank the user names and passwords in addresses."""
    return re.sub(r"(?<=://)[^/\s]+@", "***@", text)
