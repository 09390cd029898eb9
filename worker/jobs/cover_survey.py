"""Recognise a survey whose columns are cover, and read its frames as quadrats."""

from dataclasses import replace

import numpy as np
import shapely

from ...core.geo import crs as crs_tools
from ...core.ingest.quadrats import QuadratConfig, Quadrats, is_cover_table, read_quadrats
from ...core.survey import columns
from ...core.survey.footprints import CameraSettings, footprints_of
from ...core.survey.frames import PositionSettings, read_survey
from ...core.survey.screening import usable_frames
from ...core.tables.reading import read_table
from ...errors import UserError
from ...progress import Progress
from ...steps.survey import MapFromSurvey
from .settings import settings_of
from .surveys import named_columns


def is_cover_survey(step: MapFromSurvey, progress: Progress) -> bool:
    """Apply SCORE_TYPE, and refuse the settings that a survey of cover cannot use."""
    is_cover = step.score_type == "cover"
    if step.score_type == "auto" and not step.classifier:
        tables = (read_table(source) for source in step.survey)
        kinds = {is_cover_table(t, step.classes, named_columns(step)): t.name for t in tables}
        if len(kinds) > 1:
            raise UserError(
                f"{kinds[True]} holds cover, but {kinds[False]} holds presence scores. "
                "Map them separately, or set SCORE_TYPE."
            )
        if is_cover := True in kinds:
            progress.info(f"{kinds[True]} is read as cover. SCORE_TYPE=presence overrides this.")
    if is_cover and (step.classifier or step.start_model or step.chain != "auto"):
        raise UserError(
            "CLASSIFIER, START_MODEL and CHAIN apply to presence scores, but the survey is read "
            "as cover. Leave them out, or set SCORE_TYPE=presence."
        )
    return is_cover


def read_cover_survey(step: MapFromSurvey, raster_crs: str | None, progress: Progress) -> Quadrats:
    """Return the usable frames: as footprints if the field of view is known, else as points."""
    positions = settings_of(step, PositionSettings)
    config = QuadratConfig(step.classes, None, None, **vars(positions))
    try:
        quadrats = read_quadrats(step.survey, config, raster_crs, progress)
    except UserError as error:
        raise UserError(f"{error} For a classifier's scores, set SCORE_TYPE=presence.") from error
    features = quadrats.features
    geometries, is_used = features.geometries.copy(), np.ones(len(features), bool)
    for source in step.survey:
        survey = read_survey(source, positions, raster_crs)
        indices = np.flatnonzero(features.fields["source"] == survey.name)
        frames = features.fields["data_row"][indices] - 1
        if not step.keep_all_frames:
            is_used[indices] = usable_frames(survey, step.max_position_error_m, progress)[frames]
        if step.fov_along or step.fov_across or columns.find(survey.table, "fov_along"):
            footprints = footprints_of(survey, settings_of(step, CameraSettings), progress)
            is_drawn = footprints.drawn[frames]
            is_used[indices] &= is_drawn
            corners = footprints.corners[frames[is_drawn]]
            corners = crs_tools.transform(crs_tools.WGS84, features.crs, corners)
            geometries[indices[is_drawn]] = shapely.polygons(corners)
    features = replace(features, geometries=geometries).take(is_used)
    return Quadrats(features, quadrats.legend, quadrats.cover[is_used])
