"""The `polygonize` step."""

from contextlib import nullcontext
from pathlib import Path

from ...core import styles
from ...core.arrays import Array
from ...core.geo.vector_writing import write_batches
from ...core.raster.classmap import ClassRaster
from ...core.raster.dataset import RasterFile
from ...core.results.patches import Patches, PatchSettings
from ...progress import Progress
from ...steps.options import PatchOptions
from ...steps.results import Polygonize
from .settings import settings_of


def run(step: Polygonize, progress: Progress) -> dict[str, int]:
    """Write the patches of a class raster."""
    with ClassRaster(step.input) as classes:
        patches = write_patches(step, classes, step.confidence, step.output, progress)
    return {"PATCH_COUNT": len(patches["row"])}


def write_patches(
    step: PatchOptions,
    classes: ClassRaster,
    confidence: str | Path | None,
    path: Path,
    progress: Progress,
) -> dict[str, Array]:
    """Save the patches with their style, and return their figures."""
    with RasterFile(confidence) if confidence else nullcontext() as values:
        patches = Patches(classes, values, settings_of(step, PatchSettings), progress)
        write_batches(path, patches, styles.patches(classes.legend))
    return patches.whole()
