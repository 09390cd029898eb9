"""The weights that the student starts from: pretrained ones, or an earlier student's."""

from pathlib import Path
from typing import NamedTuple

from safetensors import SafetensorError, safe_open

from ..errors import UserError
from ..progress import Progress
from . import hub
from .card import METADATA_KEY, ModelCard
from .library import RUN_SETUP

BACKBONE = "timm/resnet18.a1_in1k"


class Start(NamedTuple):
    """A file or folder of weights and, if they are an earlier model's, its card."""

    weights: Path
    card: ModelCard | None = None


def earlier_student(model: Path) -> Start:
    """Return the weights that were saved beside a model."""
    path = model.with_suffix(".safetensors")
    try:
        with safe_open(path, "numpy") as file:
            text = (file.metadata() or {})[METADATA_KEY]
    except (OSError, SafetensorError, KeyError) as error:
        raise UserError(
            f"To train {model.name} further, the {path.name} that was saved with it "
            "must lie beside it, undamaged."
        ) from error
    return Start(path, ModelCard.from_json(text, path.name))


def backbone_file(folder: Path) -> Path:
    """Return the weights that `fetch_backbone` stored. This never uses the network."""
    if not backbone_location(folder).is_file():
        raise UserError(f"The pretrained weights are not in {folder}. {RUN_SETUP}")
    return backbone_location(folder)


def fetch_backbone(folder: Path, progress: Progress) -> None:
    """Download the weights from Hugging Face, unless they are there."""
    target = backbone_location(folder)
    if not target.is_file():
        remedy = f"save its {hub.WEIGHTS} as {target}"
        with hub.downloaded(BACKBONE, [hub.WEIGHTS], folder.parent, remedy, progress) as fetched:
            try:
                with safe_open(fetched / hub.WEIGHTS, "numpy"):
                    folder.mkdir(exist_ok=True)
            except SafetensorError as error:
                raise UserError(f"{BACKBONE} arrived damaged. Try again, or {remedy}.") from error
            (fetched / hub.WEIGHTS).replace(target)


def backbone_location(folder: Path) -> Path:
    """Return where the weights are, or would be."""
    return folder / f"{BACKBONE.split('/')[1]}.safetensors"
