"""The SAM models on this computer."""

from pathlib import Path

from ...progress import Progress
from ..library import Library
from . import files


def _export(source: Path, folder: Path, progress: Progress) -> None:
    from .export import export_sam

    export_sam(source, folder, progress)


SAMS = Library("SAM model", "facebook/sam-vit-base", files.LAYOUT, _export)
