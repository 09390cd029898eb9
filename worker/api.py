"""Steps as Python functions."""

import inspect
import logging
from collections.abc import Callable
from typing import Any

from ..progress import Listener, Progress
from ..steps.schema import Step
from .runner import run_step
from .staging import Staging

_LOG = logging.getLogger("habitrace")


def _log(kind: str, value: Any) -> None:
    if kind != "progress":
        _LOG.log(logging.WARNING if kind == "warning" else logging.INFO, "%s", value)


def as_function(step: type[Step]) -> Callable[..., dict[str, Any]]:
    """Return a function that takes the step's parameters as keywords."""

    def function(*, listener: Listener = _log, **values: Any) -> dict[str, Any]:
        return run_step(step.bind(values), Progress(listener), Staging())

    parameters = step.parameters()
    keywords = [
        inspect.Parameter(
            name.lower(),
            inspect.Parameter.KEYWORD_ONLY,
            default=inspect.Parameter.empty if parameter.required else parameter.default,
        )
        for name, parameter in parameters.items()
    ]
    arguments = [f"    {name.lower()}: {p.label}. {p.help}" for name, p in parameters.items()]
    function.__name__ = function.__qualname__ = step.name
    function.__doc__ = "\n\n".join([*step.paragraphs(), "\n".join(["Args:", *arguments])])
    function.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    return function
