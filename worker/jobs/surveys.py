"""Reading surveys, for the jobs that need their scores."""

from collections.abc import Sequence

from ...core.raster.imagery import Imagery
from ...core.raster.scoremap import ScoreRaster
from ...core.survey.frames import PositionSettings, read_survey
from ...core.survey.overlap import require_overlap
from ...core.survey.pool import ScorePool, pool_scores
from ...progress import Progress
from ...steps.options import ClassOptions
from ...steps.schema import THE_SURVEY, Step
from .settings import settings_of


def read_scores(
    step: ClassOptions,
    sources: Sequence[str],
    progress: Progress,
    images: Sequence[Imagery] = (),
    rasters: Sequence[ScoreRaster] = (),
) -> ScorePool:
    """Read surveys and match their classes. With images, they must overlap one."""
    positions = settings_of(step, PositionSettings)
    likely_crs = images[0].grid.crs if images else None
    surveys = [read_survey(source, positions, likely_crs) for source in sources]
    if images:
        require_overlap(surveys, images, progress)
    return pool_scores(surveys, rasters, step.classes, named_columns(step), progress)


def named_columns(step: Step) -> list[str]:
    """Return the columns to which the user gave a role, and which are therefore not classes."""
    values = step.values()
    return [
        values[name]
        for name, parameter in step.parameters().items()
        if parameter.parent == THE_SURVEY and values[name]
    ]
