"""The review queue: a map's pieces in confidence tiers, the most informative first."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..geo.grid import Window
from ..geo.shapes import Shapes, placed
from ..geo.vector import Features
from ..labels.evidence import Evidence, LabelLayer
from ..raster.classmap import ClassRaster
from ..results.measures import pixels_to_cover
from ..results.outlines import trace
from .confidence import Confidence
from .notes import Notes
from .pieces import Keys, Thresholds, cut_pieces

TIER_NAMES = np.array(["low", "moderate", "high"], object)
_SMALLEST_PX, _USUAL_SIDE_PX = 64, 128
# With less of it than this labelled as its class, a patch lies outside the labels.
_OUTSIDE_SHARE = 0.1
# Confirming a new find is worth as much as settling this much doubt.
_CANDIDATE_DOUBT = 0.15
# A wide, fairly sure patch is mostly right, with its errors on borders that no verdict can
# move. A doubtful one is often wrong throughout, so doubt counts for far more than area.
_DOUBT_POWER = 3
_BATCH_BYTES = 24 * 2**20


@dataclass(frozen=True)
class TierSettings:
    """Where the tiers begin, and the sizes of patches; None follows the pixel size."""

    high: float
    moderate: float
    min_area_m2: float | None
    patch_size_m: float | None


def review_queue(
    classes: ClassRaster,
    confidence: Confidence,
    labels: Sequence[LabelLayer],
    notes: Notes,
    area: Shapes | None,
    settings: TierSettings,
    progress: Progress,
) -> Iterator[Features]:
    """Yield the patches that are still to be reviewed, in order, some at a time."""
    grid = classes.grid
    if settings.moderate > settings.high:
        raise UserError(f"MODERATE ({settings.moderate:g}) is above HIGH ({settings.high:g}).")
    if not confidence.grid.matches(grid):
        raise UserError(f"PROBABILITIES: {confidence.name} is not on the grid of {classes.name}.")
    thresholds, pixel_m2 = Thresholds(settings.moderate, settings.high), grid.pixel_area_m2()
    smallest_px, side_px = _SMALLEST_PX, _USUAL_SIDE_PX
    if settings.min_area_m2 is not None:
        smallest_px = pixels_to_cover(settings.min_area_m2, grid)
    if settings.patch_size_m:
        side_px = max(round(settings.patch_size_m / math.sqrt(pixel_m2)), 16)
    keys = Keys(classes, confidence, thresholds, notes, area)

    def agrees(window: Window) -> Array:
        return Evidence(labels).pixels(grid.part(window)).ids == classes.read(window)

    # Ranking needs every piece's figures, but their outlines can wait on disk.
    with tempfile.TemporaryFile() as outlines:
        parts = []
        for band in cut_pieces(keys, smallest_px, side_px, progress.stage(0, 0.85)):
            polygons, pieces = trace(band.runs, band.chosen, band.window.row)
            stored = shapely.to_wkb(placed(polygons, grid))
            outlines.writelines(stored)
            parts.append(
                (
                    np.array(list(map(len, stored)), np.int64),
                    band.ids[pieces].astype(np.int32),
                    np.bincount(band.runs.patches, band.runs.areas_m2())[pieces],
                    band.means(confidence.read)[pieces],
                    band.means(agrees)[pieces] if labels else np.ones(len(pieces)),
                )
            )
        sizes, ids, areas_m2, sureness, labelled = map(np.concatenate, zip(*parts, strict=True))
        tiers, offsets = thresholds.tier(sureness), sizes.cumsum() - sizes
        is_candidate = (tiers == 2) & (labelled < _OUTSIDE_SHARE)
        doubt = 1 - np.nan_to_num(sureness) + _CANDIDATE_DOUBT * is_candidate
        order = _most_informative_first(ids, areas_m2, doubt)
        fields = {
            "rank": np.argsort(order).astype(np.int32) + 1,
            "class_id": ids,
            "class_name": classes.legend.names_of(ids),
            "tier": TIER_NAMES[tiers],
            "confidence": sureness,
            "candidate": is_candidate,
            "area_m2": areas_m2,
        }

        def outline(row: int) -> bytes:
            outlines.seek(offsets[row])
            return outlines.read(sizes[row])

        batches = np.array_split(order, sizes.sum() // _BATCH_BYTES + 1)
        for rows in progress.stage(0.85, 1).track(batches):
            polygons = shapely.from_wkb(np.array(list(map(outline, rows)), object))
            yield Features(
                classes.name, grid.crs, polygons, {k: v[rows] for k, v in fields.items()}
            )


def _most_informative_first(ids: Array, areas_m2: Array, doubt: Array) -> Array:
    """Order by area and doubt, favouring rare classes and taking the classes in turn."""
    worth = areas_m2 * doubt**_DOUBT_POWER / np.sqrt(np.bincount(ids, areas_m2)[ids])
    for class_id in np.unique(ids):
        rows = np.flatnonzero(ids == class_id)
        worth[rows[np.argsort(-worth[rows])]] /= np.sqrt(np.arange(1, len(rows) + 1))
    return np.argsort(-worth, kind="stable")
