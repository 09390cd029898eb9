"""The part of `setup` that runs once the libraries are there."""

import shutil
import tempfile
from pathlib import Path

from ...errors import UserError
from ...models.classifier.library import BACKBONES
from ...models.feature_classifier.backbones import CNN_BACKBONES
from ...models.pretrained import backbone_location, fetch_backbone
from ...models.sam.library import SAMS
from ...progress import Progress
from ...steps.options import DEFAULT_BACKBONE, DEFAULT_CNN
from ...steps.setup import Setup
from ..installing import Installer
from ..locations import pretrained_folder

_MODELS = "models"


def run(step: Setup, progress: Progress) -> None:
    """Fetch the default models. Preparing them takes the libraries that train."""
    home = pretrained_folder()
    models = [
        backbone_location(home),
        BACKBONES.export_folder(DEFAULT_BACKBONE, home),
        CNN_BACKBONES.export_folder(DEFAULT_CNN, home),
        SAMS.export_folder(step.sam_model, home),
    ]
    fetching = progress.stage(0, 0.5 if step.save_folder else 1)
    if step.offline_folder:
        for model in fetching.track([own for own in models if not own.exists()]):
            source = Path(step.offline_folder, _MODELS, model.name)
            if source.exists():
                _copy(source, model)
            elif step.training:
                raise UserError(f"OFFLINE_FOLDER lacks {source}. Fill it again with SAVE_FOLDER.")
    elif step.training:
        fetch_backbone(home, fetching.stage(0, 0.1))
        BACKBONES.prepare(DEFAULT_BACKBONE, home, fetching.stage(0.1, 0.35))
        CNN_BACKBONES.prepare(DEFAULT_CNN, home, fetching.stage(0.35, 0.4))
        SAMS.prepare(step.sam_model, home, fetching.stage(0.4, 1))
    for model in filter(Path.exists, models):
        progress.info(f"Ready: {model}")
        if step.save_folder:
            _copy(model, step.save_folder / _MODELS / model.name)
    if step.save_folder:
        Installer(step).save_wheels(step.save_folder, progress.stage(0.5, 1, "Saving the wheels"))


def _copy(source: Path, target: Path) -> None:
    """Copy a file or a folder, whole or not at all."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix="unfinished-") as scratch:
        draft = Path(scratch, target.name)
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, draft)
        draft.rename(target)
