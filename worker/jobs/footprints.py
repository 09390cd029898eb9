"""The `footprints` step."""

import shapely

from ...core.geo import crs
from ...core.geo.vector import Features
from ...core.geo.vector_writing import write_features
from ...core.survey.footprints import CameraSettings, project_footprints
from ...core.survey.frames import PositionSettings, read_survey
from ...progress import Progress
from ...steps.survey import Footprints
from .settings import settings_of


def run(step: Footprints, progress: Progress) -> dict[str, int]:
    """Write a polygon for each frame that has one."""
    survey = read_survey(step.input, settings_of(step, PositionSettings))
    progress.update(0.4)
    footprints = project_footprints(survey, settings_of(step, CameraSettings), progress)
    drawn = survey.table.take(footprints.drawn)
    corners = crs.transform(crs.WGS84, survey.metric_crs, footprints.corners[footprints.drawn])
    progress.update(0.6)
    write_features(
        step.output,
        Features(survey.name, survey.metric_crs, shapely.polygons(corners), drawn.fields),
    )
    return {
        "FRAMES": len(drawn),
        "MISSING": footprints.missing,
        "NEAR_HORIZON": footprints.near_horizon,
    }
