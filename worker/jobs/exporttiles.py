"""The `exporttiles` step."""

from contextlib import ExitStack

from ...core.classes import Legend
from ...core.export.tiles import IMAGES, MASKS, TileFiles, write_tiles
from ...core.geo.vector import read_polygons
from ...core.labels.sites import LabelSources, assemble_sites
from ...core.photos.imagery import open_imagery
from ...errors import UserError
from ...progress import Progress
from ...steps.exporting import ExportTiles
from ..outputs import output_files
from .labels import open_labels


def run(step: ExportTiles, progress: Progress) -> dict[str, int]:
    """Fill the output folder."""
    files, target = output_files(step), step.targets["COCO"].parent
    for folder in (target / IMAGES, target / MASKS):
        if any(folder.glob("*")):
            raise UserError(f"{folder} already holds files, which new tiles would mix with.")
    zones = read_polygons(step.complete_zones, "COMPLETE_ZONES") if step.complete_zones else None
    with ExitStack() as opened:
        imagery = opened.enter_context(open_imagery(step.ortho, step.bands))
        labels = LabelSources(open_labels(step.labels, opened), step.class_field, None, zones)
        (site,), legend = assemble_sites([imagery], [None], Legend(), labels, progress)
        wanted = TileFiles(step.output_folder, files["COCO"], files["CLASSES"], files["INDEX"])
        return {
            "TILES": write_tiles(site, legend, step.tile_px, step.resolution_m, wanted, progress)
        }
