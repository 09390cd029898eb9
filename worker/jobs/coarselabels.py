"""The `coarselabels` step."""

from contextlib import ExitStack

from ...core.raster.imagery import Imagery
from ...core.raster.scoremap import ScoreRaster
from ...core.survey.coarse import write_coarse_labels
from ...core.survey.pool import ScreeningSettings
from ...errors import UserError
from ...progress import Progress
from ...steps.survey import CoarseLabels
from .settings import settings_of
from .surveys import read_scores


def run(step: CoarseLabels, progress: Progress) -> None:
    """Write the best normalised class of each surveyed pixel."""
    if not step.survey and not step.probabilities:
        raise UserError("Give SURVEY, or PROBABILITIES from interpolate.")
    with ExitStack() as files:
        imagery = files.enter_context(Imagery(step.ortho))
        rasters = [files.enter_context(ScoreRaster(source)) for source in step.probabilities]
        pool = read_scores(step, step.survey, progress, [imagery], rasters)
        pool = pool.screened(settings_of(step, ScreeningSettings), progress)
        write_coarse_labels(step.output, pool, imagery, step.max_gap_m, progress)
