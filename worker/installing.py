"""Build the worker's own Python environment. Whatever fails, the previous one keeps working."""

from __future__ import annotations

import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Callable

from ..errors import UserError
from ..progress import Progress
from ..steps.setup import INSTALLED_GB, Setup
from . import environment
from .diagnostics import without_secrets
from .interpreters import candidates
from .probe import FAILED
from .process import run_child
from .unfinished import remove_abandoned

WHEELS = "wheels"
_SCRATCH_PREFIX = "_"


@dataclass
class Installer:
    """`variables` are added to those that its commands get."""

    step: Setup
    is_cancelled: Callable[[], bool] = lambda: False
    variables: Mapping[str, str] = field(default_factory=dict)

    def install(self, progress: Progress) -> None:
        """Make sure that `worker_python` has the libraries that the step asks for."""
        step, chosen = self.step, environment.chosen_python()
        if step.existing_python:
            self._adopt(Path(step.existing_python).absolute())
        elif chosen and (not step.reinstall or "HABITRACE_PYTHON" in os.environ):
            if not chosen.exists():
                raise UserError(f"Your own interpreter, {chosen}, is gone. Run with REINSTALL.")
        elif step.reinstall or not self._is_built():
            self._build(progress)
            environment.choice_file().unlink(missing_ok=True)
        if step.cluster:
            self._pip(environment.worker_python(), ["install", *self._source(), "distributed"])
        progress.info(f"The worker's environment is ready: {environment.worker_python()}")

    def save_wheels(self, folder: Path, progress: Progress) -> None:
        """Fetch the libraries as this interpreter would install them, for another computer."""
        wanted = [*self._source(), *self._lists(), *["distributed"] * self.step.cluster]
        self._pip(Path(sys.executable), ["wheel", "-w", folder / WHEELS, *wanted], progress)

    def _is_built(self) -> bool:
        folders = map(environment.managed_folder, {True, self.step.training})
        return any(environment.python_in(folder).exists() for folder in folders)

    def _adopt(self, python: Path) -> None:
        self._check(python, "Install those libraries there, or let set-up build its own.")
        environment.choice_file().parent.mkdir(parents=True, exist_ok=True)
        environment.choice_file().write_text(str(python), encoding="utf-8")

    def _build(self, progress: Progress) -> None:
        target = environment.managed_folder(self.step.training)
        target.parent.mkdir(parents=True, exist_ok=True)
        remove_abandoned(target.parent.glob(f"{_SCRATCH_PREFIX}*"))
        whole = "whole on Linux" if sys.platform == "linux" else "whole"
        needed_gb = INSTALLED_GB[whole if self.step.training else "smaller"]
        if (free_gb := shutil.disk_usage(target.parent).free / 1e9) < needed_gb:
            raise UserError(
                f"Set-up needs {needed_gb:g} GB or more in {target.parent}, which has "
                f"{free_gb:.1f}. Make room, or set HABITRACE_HOME to a folder on another disk."
            )
        scratch = partial(tempfile.TemporaryDirectory, dir=target.parent, prefix=_SCRATCH_PREFIX)
        with scratch() as folder, scratch() as discarded:
            python = environment.python_in(Path(folder))
            self._create(folder, progress.stage(0, 0.05, "Creating an environment"))
            installing = progress.stage(0.05, 0.9, "Installing the libraries")
            # Most of the libraries' modules are never loaded, so they are compiled on first use.
            wanted = ["--no-compile", *self._source(), *self._lists()]
            self._pip(python, ["install", *wanted], installing)
            if not self.step.offline_folder and self._has_nvidia_gpu():
                # Both builds install the same module, so only one may be there.
                self._pip(python, ["uninstall", "--yes", "onnxruntime"])
                self._pip(python, ["install", *self._source(), "onnxruntime-gpu[cuda,cudnn]"])
            progress.stage(0.9, 1, "Checking that they load")
            self._check(python, "On Windows, install Microsoft's Visual C++ Redistributable.")
            if target.exists():
                target.rename(Path(discarded, "previous"))
            Path(folder).rename(target)

    def _check(self, python: Path, remedy: str) -> None:
        if not shutil.which(str(python)):
            raise UserError(f"{python} is not a Python interpreter.")
        lines: list[str] = []
        command = environment.launch_command(python, "probe", *["training"] * self.step.training)
        ending = run_child(command, lines.append, self.is_cancelled)
        if ending.exit_code:
            failures = [line for line in lines if FAILED in line] or [*lines[-1:]]
            details = "\n".join([*failures, ending.error_tail]).strip()
            raise UserError(f"{python} cannot run HabiTrace. {remedy}\n{details}")

    def _lists(self) -> list[str | Path]:
        return [
            part for own in environment.requirements(self.step.training) for part in ("-r", own)
        ]

    def _source(self) -> list[str | Path]:
        pins: list[str | Path] = ["-c", environment.CONSTRAINTS]
        if not self.step.offline_folder:
            return pins
        if not (wheels := Path(self.step.offline_folder, WHEELS)).is_dir():
            raise UserError(f"OFFLINE_FOLDER has no {WHEELS} folder. Fill it with SAVE_FOLDER.")
        return [*pins, "--no-index", "--find-links", wheels.absolute()]

    def _pip(
        self, python: Path, arguments: Sequence[str | Path], progress: Progress | None = None
    ) -> None:
        pins, seen = len(environment.CONSTRAINTS.read_text().splitlines()), list[str]()

        def show(line: str) -> None:
            if progress and line.startswith(("Collecting", "Processing", "Installing")):
                seen.append(line)
                progress.update(0.6 * min(len(seen) / pins, 1))
            if progress and line.strip().startswith(("Downloading", "Installing")):
                progress.info(line.split(": ")[0].strip())

        command = [python, "-I", "-u", "-m", "pip", "--no-input", *arguments]
        ending = run_child(command, show, self.is_cancelled, variables=self.variables)
        if ending.exit_code:
            raise UserError(
                "Could not install the libraries. Check the connection and QGIS's proxy settings, "
                f"and try again; or use OFFLINE_FOLDER.\n{without_secrets(ending.error_tail)}"
            )

    def _succeeds(self, *command: str) -> bool:
        is_there = shutil.which(command[0]) is not None
        return is_there and not run_child(command, lambda line: None, self.is_cancelled).exit_code

    def _has_nvidia_gpu(self) -> bool:
        is_x86 = platform.machine() in ("x86_64", "AMD64")
        return is_x86 and self._succeeds("nvidia-smi", "--list-gpus")

    def _create(self, folder: str, progress: Progress) -> None:
        """The Python in QGIS's macOS bundle can run, and yet make environments that cannot."""
        chosen, python = self.step.python, str(environment.python_in(Path(folder)))
        probe = "import compression.zstd, ensurepip, sqlite3, ssl, sys; "
        probe += f"sys.exit(sys.version_info[:2] != {environment.PYTHON})"
        for base in [chosen] if chosen else candidates():
            commands = [base, "-I", "-c", probe], [base, "-I", "-m", "venv", "--clear", folder]
            if all(self._succeeds(*own) for own in (*commands, [python, "-I", "-c", probe])):
                return progress.info(f"The environment is built from {base}.")
        wanted = f"Python {environment.PYTHON_NAME} with its venv, ssl, sqlite3 and zstd modules"
        problem = f"{chosen} is not {wanted}" if chosen else f"Found no {wanted}"
        raise UserError(
            f"{problem}. Install that version, such as from python.org, beside any other that you "
            "have, and try again. If it is still not found, give its path as PYTHON."
        )
