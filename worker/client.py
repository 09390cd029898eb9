"""QGIS's side of a run: start a worker, relay its progress and collect its result."""

from __future__ import annotations

import shutil
from collections.abc import Mapping, Sequence
from typing import Any, Callable, NamedTuple

from ..errors import UnreadableError, UserError
from ..progress import Listener, Progress
from ..steps.schema import Step
from ..steps.setup import Diagnose, Setup
from . import protocol
from .diagnostics import without_secrets, write_diagnostics
from .environment import launch_command, worker_python
from .process import Child, run_child, start_child

_started_early: dict[str, Child] = {}


class WorkerError(Exception):
    """The worker crashed, or hit a fault that is not the user's."""


class Caller(NamedTuple):
    """What only the front end knows.

    `variables` are added to the worker's environment. `originals` are files that must not be
    overwritten, though the step reads a copy. `facts` go into a diagnostics report.
    """

    variables: Mapping[str, str] = {}
    originals: Sequence[str] = ()
    facts: Mapping[str, str] = {}


def worker_command(*arguments: str) -> list[str]:
    """Return the command that starts a worker."""
    python = worker_python()
    if not python.exists():
        raise UserError(
            f"HabiTrace's libraries are not installed at {python}. "
            f"Run '{Setup.title}' (habitrace:setup) once."
        )
    return launch_command(python, *arguments)


def start_early(name: str) -> None:
    """Let a worker load a step's libraries while qgis_process is still loading its own."""
    if name not in (Setup.name, Diagnose.name) and worker_python().exists():
        _started_early[name] = start_child(worker_command(name))


def run_in_worker(
    step: Step, listener: Listener, is_cancelled: Callable[[], bool], caller: Caller | None = None
) -> dict[str, Any]:
    """Run a step in a process of its own and return its results."""
    progress, caller = Progress(listener), caller or Caller()
    if isinstance(step, Diagnose):  # It must work when the worker does not.
        write_diagnostics(step.output, worker_python(), caller.facts, is_cancelled)
        return {"OUTPUT": str(step.output)}
    if isinstance(step, Setup):
        from .installing import Installer

        share = 0.7 if step.training else 0.95
        Installer(step, is_cancelled, caller.variables).install(progress.stage(0, share))
        progress = progress.stage(share, 1)
    command = worker_command()
    outcome: dict[str, Any] = {}
    scratch_folders: list[str] = []

    def receive(line: str) -> None:
        kind, value = protocol.decode(line)
        if kind == "scratch":
            scratch_folders.append(value)
        elif kind == "progress":
            progress.update(value)
        elif kind in ("result", "error", "unreadable", "failure"):
            outcome[kind] = value
        else:
            listener(kind, value)

    request = {"step": step.name, "values": step.values()}
    request |= {"variables": caller.variables, "originals": caller.originals}
    try:
        ending = run_child(
            command,
            receive,
            is_cancelled,
            protocol.encode("request", request),
            _started_early.pop(step.name, None),
        )
    finally:
        for folder in scratch_folders:
            shutil.rmtree(folder, ignore_errors=True)
    if "result" in outcome:
        return dict(outcome["result"])
    if "unreadable" in outcome:
        raise UnreadableError(outcome["error"], outcome["unreadable"])
    if "error" in outcome:
        raise UserError(without_secrets(outcome["error"]))
    if "failure" in outcome:
        raise WorkerError(
            f"HabiTrace hit an unexpected fault:\n{without_secrets(outcome['failure'])}"
        )
    raise WorkerError(
        f"HabiTrace's worker process stopped unexpectedly (exit code {ending.exit_code}), "
        f"perhaps for lack of memory. Your inputs are untouched.\n{ending.error_tail}"
    )
