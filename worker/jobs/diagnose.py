"""The `diagnose` step, outside QGIS."""

import sys
from pathlib import Path

from ...progress import Progress
from ...steps.setup import Diagnose
from ..diagnostics import write_diagnostics


def run(step: Diagnose, progress: Progress) -> None:
    """Report on the interpreter that is running."""
    write_diagnostics(step.output, Path(sys.executable), {}, lambda: False)
