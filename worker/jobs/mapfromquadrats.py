"""The `mapfromquadrats` step, which also serves a survey of cover."""

from collections.abc import Callable
from contextlib import ExitStack

import numpy as np

from ...core.datasets.samples import Scene
from ...core.ingest.quadrats import QuadratConfig, Quadrats, read_quadrats
from ...core.labels.sources import CoverLabels
from ...core.photos.imagery import open_imagery
from ...core.raster.extra_bands import add_extra_bands
from ...progress import Progress
from ...steps.quadrats import MapFromQuadrats
from ...steps.survey import MapFromSurvey
from ..outputs import output_files
from .field_training import FieldData, train_on_field_data
from .segment import read_area
from .settings import settings_of
from .site_map import map_site


def run(step: MapFromQuadrats, progress: Progress) -> dict[str, float | None]:
    """Fill the output folder."""

    def read(raster_crs: str | None, reading: Progress) -> Quadrats:
        return read_quadrats(step.quadrats, settings_of(step, QuadratConfig), raster_crs, reading)

    return map_cover(step, read, step.position_error_m, progress)


def map_cover(
    step: MapFromQuadrats | MapFromSurvey,
    read: Callable[[str | None, Progress], Quadrats],
    position_error_m: float,
    progress: Progress,
) -> dict[str, float | None]:
    """Fit and map the quadrats that `read` returns for the orthomosaic's CRS."""
    files = output_files(step)
    with ExitStack() as opened:
        imagery = opened.enter_context(open_imagery(step.ortho, step.bands))
        add_extra_bands([imagery], step.extra_bands, opened)
        scene = Scene(imagery, read_area(step.area, imagery))
        quadrats = read(imagery.grid.crs, progress.stage(0, 0.02, "Reading the quadrats"))
        sources = []
        for name in dict.fromkeys(quadrats.features.fields["source"]):
            indices = np.flatnonzero(quadrats.features.fields["source"] == name)
            features, cover = quadrats.features.take(indices), quadrats.cover[indices]
            sources.append(
                CoverLabels(name, features, cover, step.quadrat_size_m, position_error_m)
            )
        data = FieldData([scene], sources, quadrats.legend)
        training = progress.stage(0.02, 0.75)
        result = train_on_field_data(step, data, files["MODEL"], files["TRAINING_POINTS"], training)
    map_site(step, step.ortho, step.area, result, files, progress.stage(0.75, 1))
    return {"CV_ACCURACY": result.get_figures()["CV_ACCURACY"]}
