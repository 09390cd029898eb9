"""The script that starts a worker: for one run or, given the argument `dock`, for the dock.

A step's name as the argument has its libraries loaded before the request comes, and `probe`
only checks the libraries.

It loads the folder that it lies in as `habitrace`, whatever that folder is called.
The worker's environment thus holds only dependencies, and its code is always the
plugin's own.
"""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    root = Path(__file__).resolve().parents[1]
    spec = importlib.util.spec_from_file_location("habitrace", root / "__init__.py")
    if spec is None or spec.loader is None:
        sys.exit(f"Cannot load HabiTrace from {root}")
    sys.modules["habitrace"] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    server = {"dock": "dock.server", "probe": "probe"}.get("".join(sys.argv[1:2]), "server")
    from habitrace.worker import environment, protocol

    if sys.version_info < environment.PYTHON:
        problem = (
            f"HabiTrace needs Python {environment.PYTHON_NAME}, and {sys.executable} is older. "
            "Run set-up with REINSTALL."
        )
        if server == "server":
            print(protocol.encode("error", problem), end="")
        sys.exit(problem)
    importlib.import_module(f"habitrace.worker.{server}").serve()
