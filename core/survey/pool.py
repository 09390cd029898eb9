"""Several surveys as one body of scores, with one list of classes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import Legend
from ..geo import crs as crs_tools
from ..geo.crs import WGS84
from ..raster.scoremap import ScoreRaster
from . import screening
from .frames import Survey
from .interpolation import Triangulation
from .normalisation import Normalisation
from .scores import ClassChoice, choose_classes, score_columns

# Neighbouring cells of an interpolated raster share frames, so they would confirm noise.
_INDEPENDENT_CELL_STRIDE = 3
_MAX_PERCENTILE_CELLS = 1_000_000


@dataclass(frozen=True)
class ScreeningSettings:
    """The user's overrides of what is left out."""

    classes: str | None
    keep_all_classes: bool
    keep_all_frames: bool
    max_position_error_m: float


@dataclass(frozen=True)
class ScoredSurvey:
    """A survey, its (frames, classes) scores, and which of its frames are used."""

    survey: Survey
    scores: Array
    used: Array
    columns: dict[str, Array] = field(default_factory=dict)  # The scores before any merging.

    def triangulate(self, max_gap_m: float | None, reach_m: float = 0) -> Triangulation:
        """Join the used frames."""
        crs = self.survey.metric_crs
        return Triangulation(crs, self.points_m(), self.scores[self.used], max_gap_m, reach_m)

    def points_m(self) -> Array:
        """Return the used frames' positions in the survey's metric CRS."""
        return crs_tools.transform(WGS84, self.survey.metric_crs, self.survey.lonlat[self.used])


@dataclass(frozen=True)
class ScorePool:
    """Surveys and interpolated rasters whose classes have been matched by name."""

    choice: ClassChoice
    surveys: Sequence[ScoredSurvey]
    rasters: Sequence[ScoreRaster] = ()

    def screened(self, settings: ScreeningSettings, progress: Progress) -> ScorePool:
        """Drop bad frames, then phantom classes, and insist on two classes at least."""
        pool = self
        if not settings.keep_all_frames:
            limit_m = settings.max_position_error_m
            surveys = [
                replace(s, used=s.used & screening.usable_frames(s.survey, limit_m, progress))
                for s in self.surveys
            ]
            pool = replace(self, surveys=surveys)
        is_screened = not (settings.classes or settings.keep_all_classes)
        if is_screened:
            pool = pool._only(screening.habitat_classes(pool.choice, pool._sightings(), progress))
        pool = pool._restrict_umbrellas(is_screened, progress)
        names = pool.choice.legend.names
        if len(names) < 2:
            found = f"a single class, {names[0]}" if names else "no habitat class"
            raise UserError(
                f"The survey has {found}. A map needs at least two classes to choose between: "
                "add a score column for the rest of the ground, or keep more with CLASSES."
            )
        pool.choice.legend.require_byte_ids()
        progress.info(f"Classes: {', '.join(names)}.")
        return pool

    def normalisation(self) -> Normalisation:
        """Fit each class's percentiles over everything in the pool."""
        scores = [survey.scores[survey.used] for survey in self.surveys]
        for raster in self.rasters:
            stride = math.ceil(math.sqrt(raster.grid.whole.area / _MAX_PERCENTILE_CELLS))
            scores.append(self.choice.merge(raster.cells(stride)[1]))
        return Normalisation.fit(np.concatenate(scores), screening.thresholds(self.choice))

    def _restrict_umbrellas(self, drop_undetected: bool, progress: Progress) -> ScorePool:
        """Keep each umbrella class only for the frames that detect none of its subclasses."""
        subclasses = screening.find_subclasses(self.choice)
        if not subclasses:
            return self
        choice = replace(self.choice, subclasses=subclasses)
        surveys = [replace(survey, scores=choice.merge(survey.columns)) for survey in self.surveys]
        pool = ScorePool(choice, surveys, self.rasters)
        kept_ids = choice.legend.ids
        if drop_undetected:
            detected_ids = screening.habitat_classes(choice, pool._sightings(), Progress())
            kept_ids = [i for i in kept_ids if i in detected_ids or i not in subclasses]
        for habitat in choice.legend.only(subclasses):
            members = ", ".join(choice.legend.only(subclasses[habitat.id]).names)
            if habitat.id in kept_ids:
                progress.info(f"{habitat.name} is mapped only where none of {members} is detected.")
            else:
                progress.warn(
                    f"Left out {habitat.name}, since its subclasses {members} cover all of it. "
                    "To map it instead of them, list it without them in CLASSES."
                )
        return pool._only(kept_ids)

    def _sightings(self) -> list[tuple[Array, Array]]:
        sightings = [(survey.points_m(), survey.scores[survey.used]) for survey in self.surveys]
        for raster in self.rasters:
            positions, scores = raster.cells(_INDEPENDENT_CELL_STRIDE)
            sightings.append((positions, self.choice.merge(scores)))
        return sightings

    def _only(self, ids: Sequence[int]) -> ScorePool:
        kept = np.isin(self.choice.legend.ids, ids)
        surveys = [replace(survey, scores=survey.scores[:, kept]) for survey in self.surveys]
        return ScorePool(self.choice.only(ids), surveys, self.rasters)


def pool_scores(
    surveys: Sequence[Survey],
    rasters: Sequence[ScoreRaster],
    classes: str | None,
    not_classes: Sequence[str],
    progress: Progress,
) -> ScorePool:
    """Find each survey's scores and apply the user's choice of classes."""
    found = [score_columns(survey.table, classes, not_classes, progress) for survey in surveys]
    legends = [Legend.of(dict(enumerate(columns, 1))) for columns in found]
    available = Legend()
    for legend in legends + [raster.legend for raster in rasters]:
        available, _ = available.joined(legend)
    choice = choose_classes(available, classes)

    scored = []
    for survey, columns in zip(surveys, found, strict=True):
        scores = choice.merge(columns)
        unknown = np.isnan(scores).all(axis=0)
        if unknown.any():
            names = ", ".join(np.array(choice.legend.names)[unknown])
            progress.warn(f"{survey.name} has no scores for {names}.")
        used = survey.located & ~np.isnan(scores[:, ~unknown]).any(axis=1)
        if unknown.all() or not used.any():
            raise UserError(f"No frame of {survey.name} has a position and all its scores.")
        if not used.all():
            progress.warn(
                f"{survey.name}: skipped {(~used).sum()} frames with a missing position or score."
            )
        scored.append(ScoredSurvey(survey, scores, used, columns))
    return ScorePool(choice, scored, rasters)
