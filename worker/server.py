"""The worker's side of a run: read one request, do it, and report over the pipe."""

import os
import sys
import threading
from typing import TextIO

from ..progress import Progress
from ..steps.catalogue import STEPS
from . import protocol
from .pipes import Pipes
from .runner import job_of, run_step
from .staging import Staging


def serve() -> None:
    """Serve one request, then end the process."""
    pipes = Pipes()
    staging = Staging(on_scratch=lambda folder: pipes.send("scratch", folder))
    with pipes.reporting_errors():
        for name in sys.argv[1:]:
            job_of(name)
        if not (line := pipes.requests.readline()):
            return  # It was started early, and QGIS then refused the parameters.
        _, request = protocol.decode(line)
        watch = threading.Thread(
            target=_stop_at_end_of, args=(pipes.requests, staging), daemon=True
        )
        watch.start()
        os.environ.update(request["variables"])
        staging.originals = request["originals"]
        step = STEPS[request["step"]].bind(request["values"])
        pipes.send("result", run_step(step, Progress(pipes.send), staging))
    # Everything is written, and unloading the libraries would only keep the user waiting.
    os._exit(0)


def _stop_at_end_of(requests: TextIO, staging: Staging) -> None:
    requests.read()
    staging.discard()
    os._exit(1)
