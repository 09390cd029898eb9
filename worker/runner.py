"""Run a step in this process. The server, the command line and Python all come here."""

import importlib
from dataclasses import replace
from functools import partial
from typing import Any

from ..errors import UserError
from ..progress import Progress
from ..steps.schema import Kind, Step
from ..timing import Clock
from .libraries import explaining_libraries
from .outputs import output_files
from .staging import Staging
from .unfinished import removed_on_success


def job_of(name: str) -> Any:
    """Import a step's work only now, so that each loads just the libraries that it needs."""
    return importlib.import_module(f".jobs.{name}", __package__)


def run_step(step: Step, progress: Progress, staging: Staging) -> dict[str, Any]:
    """Do a step's work, and return its output paths and figures by name."""
    progress = replace(progress, clock=Clock(partial(progress.listener, "stage")))
    try:
        with explaining_libraries(), removed_on_success():
            job = job_of(step.name)
            # A job may name the products that it will not write, so their paths are not claimed.
            get_skipped = getattr(job, "get_skipped_products", None)
            staged = staging.redirect(step, get_skipped(step) if get_skipped else ())
            figures = job.run(staged, progress) or {}
            # Some of an output folder's files are written only where they apply.
            skipped = {name for name, path in output_files(staged).items() if not path.exists()}
            staging.publish(step, progress)
    except OSError as error:
        raise UserError(
            f"A file could not be read or written: {error.__cause__ or error}"
        ) from error
    except MemoryError as error:
        raise UserError(
            f"This computer has too little free memory ({error}). Close other programs, "
            "or clip the input. Nothing was written."
        ) from error
    finally:
        staging.discard()
    progress.update(1)
    folders = {
        name: getattr(step, name.lower())
        for name, parameter in step.parameters().items()
        if parameter.kind is Kind.NEW_FOLDER and getattr(step, name.lower())
    }
    written = {name: path for name, path in output_files(step).items() if name not in skipped}
    return {**folders, **written, **figures}
