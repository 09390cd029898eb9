"""The `pseudolabel` step."""

from functools import partial
from pathlib import Path

from ...core.parallel import BlockWork
from ...core.photos.imagery import open_imagery
from ...core.raster.imagery import Imagery
from ...errors import UserError
from ...models.classifier.classifier import Classifier
from ...models.classifier.pseudolabels import PseudoLabelSettings, WindowScorer, write_pseudolabels
from ...models.inference.segmentation import MapFiles
from ...progress import Progress
from ...steps.classifier_options import PseudoLabelOptions
from ...steps.classifiers import PseudoLabel
from ...steps.schema import is_folder
from ..blocks import Blocks
from .classifiers import open_classifier
from .images import PhotoWork, map_photos
from .settings import settings_of
from .spreading import remote


def run(step: PseudoLabel, progress: Progress) -> dict[str, float]:
    """Label an orthomosaic or photos."""
    classifier = open_classifier(step.model, step.precision, progress.stage(0, 0.02))
    files, labelling = MapFiles(step.output, step.confidence), progress.stage(0.02, 1, "Labelling")
    valid_px, labelled_px = label_source(step, step.input, classifier, files, labelling)
    return {"LABELLED_SHARE": labelled_px / valid_px}


def label_source(
    step: PseudoLabelOptions,
    source: str,
    classifier: Classifier,
    files: MapFiles,
    progress: Progress,
) -> tuple[int, int]:
    """Label a raster or a folder of photos. Return how many pixels have data, and a label."""
    settings = settings_of(step, PseudoLabelSettings)
    identity = f"{classifier.identity} {settings} {step.bands} {list(map(bool, files))}"
    elsewhere = remote(step, _open_remotely, classifier.network.path.absolute(), files)
    if is_folder(source):
        work = PhotoWork(partial(_label, classifier, settings), step.bands, files)
        sums = map_photos(source, work, Blocks(identity, progress, elsewhere), progress)
        valid_px, labelled_px = map(int, sums)
    else:
        with open_imagery(source, step.bands) as imagery:
            blocks = Blocks(f"{identity} {imagery.identity}", progress, elsewhere)
            scorer = WindowScorer(imagery, classifier, settings, progress)
            valid_px, labelled_px = write_pseudolabels(scorer, files, blocks)
    if not valid_px:
        raise UserError("There is nothing to label: every pixel is nodata.")
    if not labelled_px:
        raise UserError(
            f"No pixel has a confidence of {step.min_confidence}. Lower MIN_CONFIDENCE."
        )
    return valid_px, labelled_px


def _label(
    classifier: Classifier,
    settings: PseudoLabelSettings,
    imagery: Imagery,
    files: MapFiles,
    progress: Progress,
) -> tuple[int, int]:
    return write_pseudolabels(WindowScorer(imagery, classifier, settings, progress), files)


def _open_remotely(step: PseudoLabel, model: Path, files: MapFiles) -> BlockWork:
    classifier = open_classifier(model, step.precision, Progress())
    settings = settings_of(step, PseudoLabelSettings)
    if is_folder(step.input):
        return PhotoWork(partial(_label, classifier, settings), step.bands, files)
    return WindowScorer(open_imagery(step.input, step.bands), classifier, settings, Progress())
