"""Tell a library that is missing or broken from a fault of ours."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import UserError

_FOR_TRAINING = ("torch", "transformers", "huggingface_hub", "tqdm", "segment_anything")


@contextmanager
def explaining_libraries() -> Iterator[None]:
    """Name the library and the remedy, if one cannot be loaded inside."""
    try:
        yield
    except (ImportError, OSError) as error:
        if (name := _library(error)) is None:
            raise
        if name in _FOR_TRAINING and isinstance(error, ModuleNotFoundError):
            raise UserError(
                f"This needs {name}, which the smaller install leaves out. "
                "Run set-up again, and install everything (TRAINING=true)."
            ) from error
        raise UserError(
            f"The library {name} cannot be loaded: {error}\nRun set-up with REINSTALL=true. "
            "If that fails too, the diagnostics report (diagnose) says more."
        ) from error


def _library(error: Exception) -> str | None:
    # A library's own code that was running as it loaded, or else the one that was not found.
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    names = [own.f_globals["__name__"] for own in frames if own.f_code.co_name == "<module>"]
    names += [error.name or ""] if isinstance(error, ImportError) else []
    packages = (name.partition(".")[0] for name in names)
    return next((own for own in packages if own not in ("habitrace", "")), None)
