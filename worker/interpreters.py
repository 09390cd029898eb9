"""Where a Python to build the worker's environment from may be."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .environment import PYTHON_NAME


def candidates() -> Iterator[str]:
    """Yield paths to try, QGIS's own first. They need not exist, nor have the right version."""
    # Never sys.executable: on Windows and macOS that is QGIS itself.
    yield str(Path(sys.prefix, "python.exe"))
    yield from _registered()
    # An application that macOS's Finder starts has neither of the last two on its PATH.
    folders = [f"{sys.prefix}/bin", *os.get_exec_path(), "/usr/local/bin", "/opt/homebrew/bin"]
    yield from (str(Path(folder, f"python{PYTHON_NAME}")) for folder in folders)
    yield "python"


def _registered() -> list[str]:
    """QGIS on Windows resets PATH, but installers also list Python in the registry (PEP 514)."""
    found: list[str] = []
    if sys.platform == "win32":
        import winreg

        name = rf"Software\Python\PythonCore\{PYTHON_NAME}\InstallPath"
        for root in (winreg.HKEY_CURRENT_USER, winreg.HKEY_LOCAL_MACHINE):
            with suppress(OSError), winreg.OpenKey(root, name) as key:
                found.append(winreg.QueryValueEx(key, "ExecutablePath")[0])
    return found
