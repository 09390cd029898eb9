"""Hand a step's settings to the core, which knows nothing of steps."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from ...steps.schema import DESTINATIONS, SOURCES, Step


def settings_of[T](step: Step, settings_class: type[T]) -> T:
    """Fill one of the core's dataclasses from the step's fields of the same names."""
    declared: Any = settings_class
    return settings_class(**{field.name: getattr(step, field.name) for field in fields(declared)})


def options_of[S: Step](step: Step, other: type[S]) -> S:
    """Make another step from the settings that the two share."""
    shared = step.parameters().keys() & other.parameters().keys()
    return other(**{name.lower(): getattr(step, name.lower()) for name in shared})


def shown_settings(step: Step) -> dict[str, str]:
    """Return the settings for a report. Reports get shared, so files appear by name only."""
    shown = {}
    for name, parameter in step.parameters().items():
        value = getattr(step, name.lower())
        if value not in (None, ()) and parameter.kind not in DESTINATIONS:
            items = value if parameter.many else [value]
            is_file = parameter.kind in SOURCES
            shown[name] = ", ".join(Path(item).name if is_file else str(item) for item in items)
    return shown
