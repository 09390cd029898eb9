"""The `mapfromphotos` step: trainclassifier, pseudolabel, train, segment and report."""

import tempfile
from dataclasses import replace
from pathlib import Path

from ...core.report.history import History
from ...core.results.matching import require_same_classes
from ...models.inference.segmentation import MapFiles
from ...models.training.schedule import pseudolabel_steps
from ...progress import Progress
from ...steps.classifiers import MapFromPhotos
from ...steps.mapping import Train
from ...steps.options import InferenceOptions
from ...steps.results import Evaluate
from ..outputs import output_files
from .classifiers import open_classifier
from .evaluate import comparison_of
from .images import first_image
from .map_report import report_on_first
from .pseudolabel import label_source
from .segment import map_source, read_area, refuse_area_on_photos
from .settings import options_of
from .train import train_on
from .trainclassifier import read_examples, train_from


def run(step: MapFromPhotos, progress: Progress) -> None:
    """Fill the output folder."""
    files = output_files(step)
    maps = MapFiles(files["MAP"], files["CONFIDENCE"])
    pseudolabels = MapFiles(files["PSEUDOLABELS"])
    examples = read_examples(replace(step, class_field=None), step.photos, None, progress)
    refuse_area_on_photos(step.ortho, step.area)
    with first_image(step.ortho, step.bands, maps.classes) as (imagery, _):
        read_area(step.area, imagery)  # Bad imagery or a bad AREA is refused before any training.

    trained = train_from(step, examples, files["CLASSIFIER"], progress.stage(0, 0.2))
    classifier = open_classifier(files["CLASSIFIER"], step.precision, progress)
    labelling = progress.stage(0.2, 0.35, "Labelling the imagery")
    _, labelled_px = label_source(step, step.ortho, classifier, pseudolabels, labelling)
    del classifier  # Training needs the memory.
    for source in step.labels:
        against = Evaluate(
            input=str(pseudolabels.classes), truth=source, class_field=step.class_field
        )
        require_same_classes(comparison_of(against, Progress()), trained.legend, Path(source).name)

    history = _train_student(
        step, files, labelled_px, len(trained.legend), progress.stage(0.35, 0.88)
    )
    mapping = progress.stage(0.88, 0.95, "Mapping")
    map_source(
        options_of(step, InferenceOptions), step.ortho, files["MODEL"], maps, mapping, step.area
    )
    content = {"trained": trained, "history": history}
    report_on_first(step, step.ortho, step.bands, files, progress.stage(0.95, 1), **content)


def _train_student(
    step: MapFromPhotos, files: dict[str, Path], labelled_px: int, classes: int, progress: Progress
) -> History | None:
    """Train on the pseudo-labels, and then on any real ones."""
    real = replace(options_of(step, Train), ortho=(step.ortho,), output=files["MODEL"])
    steps = step.steps
    if step.recipe == "default":
        steps = steps or pseudolabel_steps(labelled_px, classes, step.quality)
    pseudo = replace(real, labels=(str(files["PSEUDOLABELS"]),), steps=steps)
    if not step.labels:
        return train_on(pseudo, progress).history
    with tempfile.TemporaryDirectory(dir=step.output_folder) as scratch:
        first = Path(scratch, "pretrained.onnx")
        train_on(replace(pseudo, output=first), progress.stage(0, 0.4))
        return train_on(
            replace(real, start_model=str(first), pretrained=None), progress.stage(0.4, 1)
        ).history
