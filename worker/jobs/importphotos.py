"""The `importphotos` step."""

import shapely

from ...core.geo.vector_writing import write_features
from ...core.importing.folder import import_folder
from ...core.importing.settings import FramesFolder, ImportSettings
from ...progress import Progress
from ...steps.importing import ImportPhotos
from .settings import settings_of


def run(step: ImportPhotos, progress: Progress) -> dict[str, int]:
    """Write a point for each photo and video frame."""
    name = f"{step.output.stem}_frames"
    frames = FramesFolder(step.output.with_name(name), step.targets["OUTPUT"].with_name(name))
    settings = settings_of(step, ImportSettings)
    survey = import_folder(step.photos, settings, progress.stage(0, 0.95), frames)
    write_features(step.output, survey)
    return {"FRAMES": len(survey), "UNLOCATED": int(shapely.is_missing(survey.geometries).sum())}
