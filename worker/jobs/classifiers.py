"""Opening a classifier, for the jobs that apply one."""

from pathlib import Path

from ...models.classifier.classifier import Classifier
from ...models.classifier.library import CLASSIFIERS, NETWORK
from ...progress import Progress
from ..locations import cache_folder, pretrained_folder


def open_classifier(source: str | Path, precision: str, progress: Progress) -> Classifier:
    """Open one of ours, or import a Hugging Face name or folder, once."""
    path = Path(source)
    if path.name in ("config.json", "model.safetensors"):  # A file dialog cannot pick a folder.
        source = path.parent
    if not Path(source).is_file():
        path = CLASSIFIERS.prepare(str(source), pretrained_folder(), progress) / NETWORK
    return Classifier(path, precision, cache_folder(), progress)
