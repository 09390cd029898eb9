"""Map one site with a workflow's model, and write its applicability, patches and report."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...core.raster.classmap import ClassRaster
from ...core.report.preview import map_preview
from ...models.card import TRAINING_ID_KEY
from ...models.feature_classifier.predictor import ClassifierMapper
from ...models.inference.model import ModelFile
from ...models.inference.segmentation import MapFiles, write_map
from ...progress import Progress
from ...steps.options import InferenceOptions, PatchOptions
from .field_training import TrainingResult
from .map_report import describe_first_map, sieve_maps
from .segment import get_run_mark, map_source, open_scene
from .settings import options_of


def map_site(
    step: PatchOptions,
    source: str,
    area: str | None,
    result: TrainingResult,
    files: dict[str, Path],
    progress: Progress,
) -> None:
    """Write those of `files` that apply to `result`, within `area` if given."""
    inference, classifier = options_of(step, InferenceOptions), result.classifier
    is_cover = classifier is not None and classifier.validation.is_cover
    maps = MapFiles(files["MAP"], files["CONFIDENCE"], files["FRACTIONS"] if is_cover else None)
    mapping = progress.stage(0, 0.55, f"Mapping {Path(source).name}")
    content: dict[str, Any] = {"history": result.history, "fitted": classifier}
    with ExitStack() as opened:
        if classifier is None or result.history is not None:
            map_source(inference, source, files["MODEL"], maps, mapping, area)
        else:
            scene = open_scene(inference, source, classifier.card, area, opened, mapping)
            mark = get_run_mark(scene, classifier.card.origin[TRAINING_ID_KEY])
            write_map(ClassifierMapper(classifier, scene, maps), mapping, mark=mark)
        sieve_maps(step, files, progress.stage(0.55, 0.6))
        if result.applicability is not None:
            checking = progress.stage(0.6, 0.7, "Finding imagery unlike the samples")
            card = (classifier or ModelFile(files["MODEL"])).card
            imagery = open_scene(inference, source, card, None, opened, Progress()).imagery
            classes = opened.enter_context(ClassRaster(files["MAP"]))
            path = files["APPLICABILITY"]
            content["outside_m2"] = result.applicability.write(path, imagery, classes, checking)
            content["applicability"] = map_preview(opened.enter_context(ClassRaster(path)))
    describe_first_map(step, source, inference.bands, files, progress.stage(0.7, 1), **content)
