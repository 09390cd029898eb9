"""HabiTrace: habitat maps from cheap labels.

QGIS enters through `classFactory`. In Python, every step is a function of this
package, such as `habitrace.segment(ortho=..., model=..., output=...)`.
"""

from __future__ import annotations

from typing import Any

from .errors import UserError

__all__ = ["UserError", "classFactory"]


def classFactory(iface: object) -> object:
    """Create the QGIS plugin. `iface` is None under qgis_process."""
    from .plugin import HabiTracePlugin

    return HabiTracePlugin(iface)


def __getattr__(name: str) -> Any:
    # QGIS asks for qCleanupResources while it unloads our modules. Importing any of them
    # then would leave it mixed with the next version's.
    if not name.islower() or name not in __dir__():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .steps.catalogue import STEPS
    from .worker.api import as_function

    return as_function(STEPS[name])


def __dir__() -> list[str]:
    from .steps.catalogue import STEPS

    return sorted([*__all__, *STEPS])
