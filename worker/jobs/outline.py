"""The `outline` step."""

from ...core.geo.vector_writing import write_features
from ...core.outlining.colours import FileColours
from ...core.outlining.encodings import Encodings
from ...core.outlining.records import Records
from ...core.raster.cache import random_access
from ...core.raster.imagery import Imagery
from ...core.survey.frames import PositionSettings
from ...models.sam.library import SAMS
from ...models.sam.runtime import SamRuntime
from ...progress import Progress
from ...steps.annotation import Outline
from ...steps.options import DEFAULT_SAM
from ..locations import pretrained_folder
from .settings import settings_of


def run(step: Outline, progress: Progress) -> dict[str, int]:
    """Outline every point and box."""
    with random_access(), Imagery(step.ortho, step.bands) as imagery:
        records = Records(step.prompts, settings_of(step, PositionSettings), imagery.grid)
        if imagery.grid.crs is None:
            progress.warn(f"{imagery.name} has no CRS, so areas and lengths are in pixels.")
        fetching = progress.stage(0, 0.05)
        folder = SAMS.require(step.sam_model, DEFAULT_SAM, pretrained_folder(), fetching)
        sam = SamRuntime(folder, step.precision, told=progress)
        progress.info(f"Outlining with {sam.description}.")
        outlined = records.outlined(Encodings(sam, FileColours(imagery)), progress.stage(0.05, 1))
    write_features(step.output, outlined)
    return {"OUTLINES": len(outlined), "SKIPPED": len(records) - len(outlined)}
