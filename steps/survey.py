"""Steps that start from a survey's frames."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from .annotation import RefinerOptions
from .options import (
    CLASSIFIER_HELP,
    SURVEY_HELP,
    AreaOptions,
    CameraOptions,
    InferenceOptions,
    PatchOptions,
    ScoreOptions,
    ScreeningOptions,
    orthomosaic,
    quadrat_size,
)
from .schema import Kind, Product, advanced, param, required
from .training import COVER_PRODUCTS, CV_FIGURE, TrainingOptions


@dataclass(eq=False, repr=False)
class MapFromSurvey(
    PatchOptions,
    AreaOptions,
    RefinerOptions,
    InferenceOptions,
    TrainingOptions,
    ScreeningOptions,
    CameraOptions,
):
    """Turn an orthomosaic and a survey's class scores into a habitat map.

    A network learns from the surveyed part what each class looks like from above,
    then maps the whole orthomosaic. You get a styled map, its confidence, patches
    with their areas, a model to reuse on other flights, and a report.

    A survey with no scores gets them from its photos, if you give a classifier.

    Classes that the survey never detected, non-habitat columns, unusable frames and
    poor fixes are left out, and the report lists them.
    """

    name = "mapfromsurvey"
    title = "Map habitats from a survey"
    group = "Workflows"
    figures: ClassVar[dict[str, str]] = {
        "SURVEY_OFFSET_M": "Distance that the survey was moved to fit the imagery (m)",
        **CV_FIGURE,
    }
    products: ClassVar[dict[str, Product]] = COVER_PRODUCTS

    ortho: str = orthomosaic()
    survey: tuple[str, ...] = param(Kind.TABLE, "Surveys", SURVEY_HELP, many=True)
    classifier: str | None = param(
        Kind.FILE, "Classifier, if the survey has no scores", CLASSIFIER_HELP
    )
    photos: str | None = param(
        Kind.FOLDER,
        "Photos to classify",
        "Geotagged photos, in place of a survey; or a survey's, if they are not where it says.",
    )
    score_type: str = advanced(
        Kind.CHOICE,
        "The survey's values are",
        "presence for a classifier's scores; cover for percent cover, fractions or point counts. "
        "auto tells them apart by their values and names.",
        choices=("auto", "presence", "cover"),
        default="auto",
    )
    quadrat_size_m: float = quadrat_size(advanced)
    chain: str = advanced(
        Kind.CHOICE,
        "Chain of labels",
        "auto learns from the footprints, or with RECIPE=segformer runs refined-distilled. The "
        "others learn from coarse labels: as they are, refined by SAM, through a first model's "
        "map, or through that map refined by SAM.",
        choices=("auto", "coarse", "refined", "distilled", "refined-distilled"),
        default="auto",
    )
    output_folder: Path = required(Kind.NEW_FOLDER, "Output folder", "Created if missing.")


@dataclass(eq=False, repr=False)
class Footprints(CameraOptions):
    """Draw the patch of seabed that each survey frame shows.

    Each footprint follows from the frame's position, roll, pitch, heading and range,
    on a level seabed. It keeps all the frame's fields. Frames with a missing value,
    or that look almost at the horizon, are skipped and counted.
    """

    name = "footprints"
    title = "Camera footprints"
    group = "Survey"
    figures: ClassVar[dict[str, str]] = {
        "FRAMES": "Footprints written",
        "MISSING": "Frames with a missing value",
        "NEAR_HORIZON": "Frames that look almost at the horizon",
    }

    input: str = required(Kind.TABLE, "Survey", "A CSV file or point layer, a row per frame.")
    output: Path = required(
        Kind.NEW_VECTOR, "Footprints", "In the survey's CRS if that is in metres, else in UTM."
    )


@dataclass(eq=False, repr=False)
class Interpolate(ScoreOptions):
    """Spread the frames' class scores over the surveyed ground.

    Scores are interpolated linearly between neighbouring frames. Wide gaps stay
    empty. Where surveys overlap, their values are averaged.
    """

    name = "interpolate"
    title = "Interpolate survey scores"
    group = "Survey"

    input: tuple[str, ...] = required(Kind.TABLE, "Surveys", SURVEY_HELP, many=True)
    cell_size_m: float | None = advanced(
        Kind.NUMBER, "Cell size (m)", "If empty, the median frame spacing.", limits=(0.001, 10_000)
    )
    output: Path = required(Kind.NEW_RASTER, "Probabilities", "A named band for each class.")


@dataclass(eq=False, repr=False)
class CoarseLabels(ScreeningOptions):
    """Label each surveyed pixel with its most likely class.

    Each class is first stretched between its 1st and 99th percentiles, pooled over
    all surveys, so that classes the classifier is shy about can win. Give surveys,
    or rasters from interpolate, or both.

    Stretching would turn an absent class's noise into a habitat. So classes that
    were never detected are left out, as are non-habitat columns, unusable frames and
    poor fixes. The log lists them.
    """

    name = "coarselabels"
    title = "Coarse labels from a survey"
    group = "Survey"

    ortho: str = orthomosaic()
    survey: tuple[str, ...] = param(Kind.TABLE, "Surveys", SURVEY_HELP, many=True)
    probabilities: tuple[str, ...] = param(
        Kind.RASTER, "Interpolated scores", "Rasters with a named band per class.", many=True
    )
    output: Path = required(Kind.NEW_RASTER, "Coarse labels", "On the orthomosaic's grid.")
