"""A survey as evidence: normalised scores over each frame's footprint."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...progress import Progress
from ..arrays import Array
from ..geo import crs as crs_tools
from ..geo.crs import WGS84
from ..geo.grid import Grid
from ..survey.footprints import CameraSettings, footprints_of
from ..survey.interpolation import ScoreSurface
from ..survey.overlap import inside
from ..survey.pool import ScoredSurvey, ScorePool
from .evidence import ScoredAreas


def survey_areas(
    pool: ScorePool,
    camera: CameraSettings,
    max_gap_m: float | None,
    sites: Sequence[Grid],
    progress: Progress,
) -> list[ScoredAreas | None]:
    """Return the scored footprints on each site, or None for a site with no frames."""
    normalisation = pool.normalisation()
    seen = []
    for scored in pool.surveys:
        survey = scored.survey
        footprints = footprints_of(survey, camera, progress)
        corners_m = crs_tools.transform(WGS84, survey.metric_crs, footprints.corners)
        # A score belongs where the camera looked, which is not under the antenna.
        centres = crs_tools.transform(survey.metric_crs, WGS84, corners_m.mean(axis=1))
        frames = ScoredSurvey(
            replace(survey, lonlat=centres),
            normalisation.apply(scored.scores),
            scored.used & footprints.drawn,
        )
        seen.append((frames, corners_m))
    return [_on_site(seen, grid, max_gap_m) for grid in sites]


def _on_site(
    seen: Sequence[tuple[ScoredSurvey, Array]], grid: Grid, max_gap_m: float | None
) -> ScoredAreas | None:
    corners, scores, triangulations = [], [], []
    for frames, corners_m in seen:
        used = frames.used & inside(frames.survey.lonlat, grid)
        if used.any():
            corners.append(crs_tools.transform(frames.survey.metric_crs, grid.crs, corners_m[used]))
            scores.append(frames.scores[used])
            reach_m = median_diagonal(corners_m[used]) / 2
            triangulations.append(replace(frames, used=used).triangulate(max_gap_m, reach_m))
    if not corners:
        return None
    return ScoredAreas(
        np.concatenate(corners), np.concatenate(scores), ScoreSurface(triangulations)
    )


def median_diagonal(corners: Array) -> float:
    """Return the typical size of (n, 4, 2) quadrilaterals."""
    return float(np.median(np.linalg.norm(corners[:, :2] - corners[:, 2:], axis=2)))
