"""The `trainclassifier` step."""

import json
import math
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.classification.examples import Examples
from ...core.classification.from_folders import folder_examples, label_tables
from ...core.classification.from_tables import TableSettings, table_examples
from ...core.classification.pictures import Colours
from ...core.classification.sizing import example_view
from ...core.raster.imagery import Imagery
from ...core.report.pages import write_page
from ...errors import UserError
from ...models.classifier.library import BACKBONES
from ...progress import Progress
from ...steps.classifier_options import LearningOptions
from ...steps.classifiers import TrainClassifier
from ...steps.options import DEFAULT_BACKBONE
from ...steps.schema import is_folder
from ..locations import cache_folder, pretrained_folder
from ..outputs import output_files
from .settings import settings_of, shown_settings

if TYPE_CHECKING:
    from ...models.classifier.training import Trained


def run(step: TrainClassifier, progress: Progress) -> dict[str, float | None]:
    """Train a classifier, and return its figures on pictures that it did not learn from."""
    with Imagery(step.ortho, step.bands) if step.ortho else nullcontext() as imagery:
        if imagery:
            imagery.bands = imagery.bands[:3]
            imagery.fit_band_ranges()
        examples = read_examples(step, step.photos, Colours(imagery) if imagery else None, progress)
        trained = train_from(step, examples, step.output, progress)
    thresholds = json.dumps(trained.thresholds, indent=1)
    output_files(step)["OUTPUT_THRESHOLDS.JSON"].write_text(thresholds, encoding="utf-8")
    if step.report:
        content = {"name": step.output.name, "trained": trained}
        write_page(step.report, "classifier.html", shown_settings(step), progress, **content)
    figures = {name.upper(): value for name, value in trained.assessments[-1].overall.items()}
    return {n: v for n, v in figures.items() if n in step.figures and not math.isnan(v)}


def read_examples(
    step: LearningOptions, source: str, colours: Colours | None, progress: Progress
) -> Examples:
    """Read class folders, a table, or a folder's tables, and refuse what cannot be learnt."""
    tables = [str(path) for path in label_tables(Path(source))] if is_folder(source) else [source]
    if tables:
        examples = table_examples(tables, settings_of(step, TableSettings), colours, progress)
    elif colours or step.class_field or step.classes or step.group_field or step.stratify_field:
        raise UserError("ORTHO, CLASSES and the fields apply to a table, but PHOTOS is a folder.")
    else:
        examples = folder_examples(Path(source), progress)
    examples.check(Progress())  # Training warns, once it knows which photos are readable.
    return examples


def train_from(
    step: LearningOptions, examples: Examples, path: Path, progress: Progress
) -> Trained:
    """Train a classifier, and save it at `path`."""
    view = example_view(examples, step.input_size)
    backbone = BACKBONES.require(
        step.backbone, DEFAULT_BACKBONE, pretrained_folder(), progress.stage(0, 0.05)
    )
    # torch takes seconds to load, so bad input has been refused by now.
    from ...models.classifier.training import ClassifierSettings, Places, train_classifier

    trained = train_classifier(
        examples,
        view,
        settings_of(step, ClassifierSettings),
        Places(backbone, cache_folder(), path),
        progress.stage(0.05, 1),
    )
    for assessment in trained.assessments:
        figures = ", ".join(f"{name} {value:.3f}" for name, value in assessment.overall.items())
        progress.info(f"{assessment.title}, at {view.width_px} px: {figures}.")
    return trained
