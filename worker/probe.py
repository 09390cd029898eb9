"""Runs in the worker's interpreter: load each library, and print how that went."""

from __future__ import annotations

import os
import platform
import re
import sys
from importlib import import_module
from importlib.metadata import distribution

from .environment import requirements

_MODULES = {"pillow": "PIL", "python-dateutil": "dateutil", "scikit-learn": "sklearn"}
FAILED = "FAILED"


def serve() -> None:
    """Exit with 1 if anything fails. OpenVINO is listed too, but only adds speed."""
    print("Python", platform.python_version(), platform.machine(), flush=True)
    import_module("habitrace.models")  # Turns the libraries' telemetry off.
    listed = "".join(own.read_text() for own in requirements("training" in sys.argv))
    # Python can be built without its zstd module.
    names = ["compression.zstd", *re.findall(r"^[\w-]+", listed, re.M)]
    failed = [name for name in names if not _loads(name)]
    os._exit(bool(set(failed) - {"openvino"}))


def _loads(name: str) -> bool:
    print(name, end=" ", flush=True)  # First, in case loading it ends the process.
    try:
        if name == "openvino":
            import_module("habitrace.models.inference.openvino_library")
        module = _MODULES.get(name, name.replace("-", "_"))
        # Its __init__ needs torchvision, which we do without.
        found = distribution(name) if name == "segment-anything" else import_module(module)
    except Exception as error:  # noqa: BLE001  A broken library can raise anything.
        print(FAILED, type(error).__name__, " ".join(str(error).split())[:300], flush=True)
        return False
    print(getattr(found, "__version__", "present"), flush=True)
    return True
