"""The `refinelabels` step."""

from pathlib import Path

from ...core.outlining.colours import FileColours
from ...core.photos.imagery import open_imagery
from ...core.raster.classmap import ClassRaster
from ...core.refining.mosaic import Opinions, write_refined
from ...core.refining.refiner import RefinerSettings
from ...models.sam.files import REFINER
from ...models.sam.library import SAMS
from ...models.sam.runtime import SamRuntime
from ...progress import Progress
from ...steps.annotation import RefineLabels, RefinerOptions
from ...steps.options import DEFAULT_SAM
from ..blocks import Blocks
from ..locations import pretrained_folder
from .settings import settings_of


def run(step: RefineLabels, progress: Progress) -> dict[str, float]:
    """Redraw the borders of a class raster."""
    changed = refine(step, step.ortho, step.input, step.precision, step.output, progress)
    return {"CHANGED_SHARE": changed}


def refine(
    step: RefinerOptions,
    ortho: str,
    rough: str | Path,
    precision: str,
    path: Path,
    progress: Progress,
) -> float:
    """Write refined labels, and return the share of them that changed."""
    with open_imagery(ortho, step.bands) as imagery, ClassRaster(rough) as labels:
        if imagery.grid.crs is None:
            labels.lay_on(imagery)
        labels.use_byte_ids()
        ids = labels.legend.listed(step.refine_classes, "REFINE_CLASSES").ids
        fetching = progress.stage(0, 0.05)
        folder = SAMS.require(step.sam_model, DEFAULT_SAM, pretrained_folder(), fetching)
        sam, colours = SamRuntime(folder, precision, REFINER, progress), FileColours(imagery)
        progress.info(f"Refining with {sam.description}.")
        settings = settings_of(step, RefinerSettings)
        identity = (
            f"{imagery.identity} {labels.identity} {ids} {settings} {folder} {sam.description}"
        )
        opinions = Opinions(sam, colours, labels, ids, settings, Blocks(identity, progress))
        moves = write_refined(path, labels, colours, opinions, progress.stage(0.05, 1, "Refining"))
    for name, before_px, lost_px, gained_px in moves:
        if before_px:
            lost, gained = lost_px / before_px, gained_px / before_px
            progress.info(f"{name} lost {lost:.1%} of its ground, and gained {gained:.1%}.")
    return sum(move.lost_px for move in moves) / sum(move.before_px for move in moves)
