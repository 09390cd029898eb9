"""Which Python runs the worker, and which libraries it needs."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from .locations import home

_HERE = Path(__file__).parent
MAPPING, TRAINING = _HERE / "requirements.txt", _HERE / "requirements-training.txt"
CONSTRAINTS = _HERE / "constraints.txt"
# The worker needs at least this. Set-up takes no later one, as onnxruntime has no build for 3.15.
PYTHON = (3, 14)
PYTHON_NAME = "{}.{}".format(*PYTHON)


def worker_python() -> Path:
    """Return the interpreter that runs the worker. It exists only after `setup`.

    After an upgrade, the latest environment serves until one with the new versions is ready.
    """
    if chosen := chosen_python():
        return chosen
    current = [python_in(managed_folder(training)) for training in (True, False)]
    earlier = sorted(environments().glob("[0-9a-f]*"), key=os.path.getmtime, reverse=True)
    return next(filter(Path.exists, [*current, *map(python_in, earlier)]), current[0])


def chosen_python() -> Path | None:
    """Return the user's own interpreter, if they have named one."""
    if chosen := os.environ.get("HABITRACE_PYTHON"):
        return Path(chosen)
    return Path(choice_file().read_text(encoding="utf-8")) if choice_file().is_file() else None


def choice_file() -> Path:
    """Return where set-up notes that interpreter."""
    return home() / "interpreter.txt"


def environments() -> Path:
    """Return the folder of the environments that set-up builds.

    Names in it are short: Windows allows paths of 259 characters, and PyTorch's take about 150.
    """
    return home() / "env"


def managed_folder(training: bool) -> Path:
    """Name the folder after the versions in it, so that an upgrade never half-changes one."""
    files = (*requirements(training), CONSTRAINTS)
    return environments() / hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:8]


def requirements(training: bool) -> list[Path]:
    """Return the lists of libraries for the whole install, or for the smaller one."""
    return [MAPPING, TRAINING] if training else [MAPPING]


def python_in(environment: Path) -> Path:
    """Return a virtual environment's interpreter."""
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def launch_command(python: Path, *arguments: str) -> list[str]:
    """Return the command that runs this plugin's own code on an interpreter's libraries."""
    return [str(python), "-I", "-X", "utf8", str(_HERE / "launch.py"), *arguments]
