"""From scored frames to labelled tiles, as in the paper "From underwater to aerial"."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..geo.crs import WGS84
from ..geo.grid import Grid
from ..geo.vector import Features
from ..survey.footprints import CameraSettings, footprints_of
from ..survey.pool import ScorePool
from ..survey.screening import usable_frames
from . import zones
from .labels import TileLabels, aggregate
from .membership import Membership
from .scanning import BlankScan
from .selection import COVERAGE_TOLERANCE, Selection
from .thresholds import detections


@dataclass(frozen=True)
class TileSettings:
    """How frames become labels, and which frames and tiles are kept."""

    ortho: str
    rule: str
    membership: str
    thresholds: str | None
    keep_all_frames: bool
    max_position_error_m: float
    min_coverage: float
    max_black: float
    max_white: float
    keep_test_neighbours: bool


class Frames(NamedTuple):
    """The frames of all surveys on a tile grid, and their (frames, classes) scores."""

    membership: Membership
    scores: Array


def place_frames(
    pool: ScorePool, grid: Grid, camera: CameraSettings, settings: TileSettings, progress: Progress
) -> Frames:
    """Put the frames that have a footprint on the tile grid, with the scores that the rule uses."""
    placed = []
    for scored, scores in zip(pool.surveys, _scores(pool, settings, progress), strict=True):
        survey = scored.survey
        footprints = footprints_of(survey, camera, progress)
        corners = grid.to_pixels(footprints.corners, WGS84)
        used = scored.used & np.isfinite(corners).all(axis=(1, 2))
        if not settings.keep_all_frames:
            used &= usable_frames(survey, settings.max_position_error_m, progress)
        placed.append((corners[used], grid.to_pixels(survey.lonlat[used], WGS84), scores[used]))
    corners, positions, scores = map(np.concatenate, zip(*placed, strict=True))
    by_position = settings.membership == "position"
    return Frames(Membership(grid, corners, positions if by_position else None), scores)


def label_tiles(
    frames: Frames,
    boundary: Features | None,
    test_zone: Features | None,
    settings: TileSettings,
    progress: Progress,
) -> tuple[TileLabels, Array]:
    """Return the tiles that pass every filter, and which of them are held out for testing."""
    membership, grid = frames.membership, frames.membership.grid
    tiles = membership.candidates()
    if not len(tiles):
        raise UserError("No frame that has a footprint and all its scores lies on the orthomosaic.")
    with BlankScan(settings.ortho, grid, tiles) as scan:
        weighted = settings.rule != "any"
        labels = aggregate(membership, tiles, frames.scores, weighted, progress.stage(0, 0.6))
        selection = Selection(labels.n_frames > 0, progress)
        if boundary is not None:
            inside = zones.centred_in(boundary, tiles, grid)
            selection.require(inside, "BOUNDARY", "outside it", "Check its place and its CRS.")
        _require_covered(selection, labels.coverage, settings)
        _require_clear(selection, scan.shares(progress.stage(0.6, 1)), settings)
    is_test = np.zeros(len(tiles), bool)
    if test_zone is not None:
        is_test = zones.reaching_into(test_zone, tiles, grid)
        if not (is_test & selection.kept).any():
            progress.warn(f"TEST_ZONE: no labelled tile lies in {test_zone.name}.")
        elif not settings.keep_test_neighbours:
            apart = is_test | ~zones.told_of(tiles[is_test], tiles, membership)
            selection.require(apart, "TEST_ZONE", "outside it but with frames that see into it")
    return labels.take(selection.kept), is_test[selection.kept]


def _scores(pool: ScorePool, settings: TileSettings, progress: Progress) -> list[Array]:
    if settings.rule != "soft":
        return detections(pool, settings.thresholds, progress)
    if settings.thresholds:
        progress.warn("THRESHOLDS is ignored, because the soft rule uses the scores themselves.")
    return [scored.scores for scored in pool.surveys]


def _require_covered(selection: Selection, coverage: Array, settings: TileSettings) -> None:
    selection.require(
        coverage >= settings.min_coverage - COVERAGE_TOLERANCE,
        "MIN_COVERAGE",
        "too little covered by footprints",
        f"The best has {coverage[selection.kept].max(initial=0):.3g}. "
        "Lower MIN_COVERAGE or TILE_SIZE, or check the field of view.",
    )


def _require_clear(selection: Selection, blank_shares: Array, settings: TileSettings) -> None:
    black, white = blank_shares
    remedy = "Check that the survey lies on the imagery, or raise that limit."
    selection.require(black <= settings.max_black, "MAX_BLACK", "black or without data", remedy)
    selection.require(white <= settings.max_white, "MAX_WHITE", "burnt out to white", remedy)
