"""What jobs need to send their blocks elsewhere, and to get messages back with the results."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.parallel import BlockWork
from ...progress import Progress
from ...steps.options import ClusterOptions
from ...steps.schema import SOURCES, S, Step
from ..blocks import Remote


def remote(step: Step, opener: Callable[..., BlockWork], *arguments: Any) -> Remote | None:
    """If the step names a scheduler, its workers will call `opener` with it and the arguments."""
    if isinstance(step, ClusterOptions) and step.scheduler:
        return Remote(step.scheduler, partial(opener, _from_anywhere(step), *arguments))
    return None


def messages_of(progress: Progress) -> Array:
    """Return what was said, as part of a block's result."""
    return np.frombuffer(json.dumps(progress.messages).encode(), np.uint8)


def messages_in(part: Array) -> list[tuple[str, str]]:
    """Read what `messages_of` gave."""
    return json.loads(part.tobytes())


def _from_anywhere(step: S) -> S:
    """Make the step's paths absolute, since workers start in other folders."""

    def absolute(source: str) -> str:
        return str(Path(source).absolute()) if Path(source.split("|")[0]).exists() else source

    changed: dict[str, Any] = {}
    for name, parameter in step.parameters().items():
        if parameter.kind in SOURCES and (value := getattr(step, name.lower())):
            changed[name.lower()] = (
                tuple(map(absolute, value)) if parameter.many else absolute(value)
            )
    return replace(step, **changed)
