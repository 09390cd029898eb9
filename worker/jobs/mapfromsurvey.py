"""The `mapfromsurvey` step: train, segment, polygonize and report."""

import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...core.classification.scored import without_scores
from ...core.geo.vector_writing import write_features
from ...core.raster.extra_bands import add_extra_bands
from ...core.raster.imagery import Imagery
from ...core.survey.footprints import CameraSettings, footprints_of
from ...core.survey.frames import PositionSettings, locate
from ...core.survey.overlap import require_overlap
from ...core.survey.screening import usable_frames
from ...errors import UserError
from ...models.inference.segmentation import MapFiles
from ...progress import Progress
from ...steps.survey import MapFromSurvey
from ..outputs import output_files
from .chain import train_chain
from .classifiers import open_classifier
from .classifyphotos import classified, photo_table
from .cover_survey import is_cover_survey, read_cover_survey
from .map_report import write_patches_and_report
from .mapfromquadrats import map_cover
from .segment import map_imagery, read_area
from .settings import settings_of
from .surveys import named_columns


def run(step: MapFromSurvey, progress: Progress) -> dict[str, float | None]:
    """Fill the output folder."""
    if not (step.survey or step.photos):
        raise UserError("Give a SURVEY with class scores, or PHOTOS and a CLASSIFIER.")
    if step.photos and not step.classifier:
        raise UserError("PHOTOS need a CLASSIFIER, such as trainclassifier makes.")
    if is_cover_survey(step, progress):
        figures = map_cover(step, partial(read_cover_survey, step), 0, progress)
        return figures | {"SURVEY_OFFSET_M": 0.0}
    files, scored = output_files(step), step
    with (
        Imagery(step.ortho, step.bands) as imagery,
        tempfile.TemporaryDirectory(dir=step.output_folder) as scratch,
        ExitStack() as extras,
    ):
        add_extra_bands([imagery], step.extra_bands, extras)
        area = read_area(step.area, imagery)
        if step.classifier:
            classifying = progress.stage(0, 0.4, "Classifying the photos")
            surveys = _scored_surveys(step, step.classifier, imagery, Path(scratch), classifying)
            scored, progress = replace(step, survey=surveys), progress.stage(0.4, 1)
        training = progress.stage(0, 0.8)
        history = train_chain(scored, imagery, files["MODEL"], Path(scratch), training)
        mapping = progress.stage(0.8, 0.92, "Mapping")
        rasters = MapFiles(files["MAP"], files["CONFIDENCE"])
        map_imagery(imagery, files["MODEL"], step.precision, rasters, mapping, area)
        ending = progress.stage(0.92, 1)
        write_patches_and_report(step, imagery, files, ending, name=imagery.name, history=history)
    return {"SURVEY_OFFSET_M": history.survey_offset_m, "CV_ACCURACY": None}


def _scored_surveys(
    step: MapFromSurvey, model: str, imagery: Imagery, scratch: Path, progress: Progress
) -> tuple[str, ...]:
    """Write each survey with the classifier's scores in place of any others."""
    sources = step.survey or (str(step.photos),)
    listed = [photo_table(source, step.photos, progress.stage(0, 0.02)) for source in sources]
    # A survey that cannot be used is refused before hours of classifying.
    positions, unheard = settings_of(step, PositionSettings), Progress()
    surveys = [locate(table, positions, imagery.grid.crs) for table, _ in listed]
    require_overlap(surveys, [imagery], unheard)
    for survey in surveys:
        footprints_of(survey, settings_of(step, CameraSettings), unheard)
        if not step.keep_all_frames:
            usable_frames(survey, step.max_position_error_m, unheard)

    classifier = open_classifier(model, step.precision, progress.stage(0.02, 0.05))
    paths, shares = [], progress.stage(0.05, 1).shares(len(listed))
    for number, ((table, photos), share) in enumerate(zip(listed, shares, strict=True)):
        table, _ = classified(without_scores(table, named_columns(step)), photos, classifier, share)
        paths.append(scratch / str(number) / f"{Path(table.name).stem}.gpkg")
        paths[-1].parent.mkdir()
        write_features(paths[-1], table)
    return tuple(map(str, paths))
