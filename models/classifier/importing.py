"""Turning a Hugging Face classifier, or a DinoVdeau checkpoint, into one of ours."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from PIL import Image
from safetensors import safe_open
from torch import Tensor, nn

from ...core.classes import Legend, name_key
from ...core.classification.examples import MULTI_LABEL, SINGLE_LABEL
from ...core.classification.thresholds import read_thresholds
from ...core.classification.view import View
from ...errors import UserError
from ...progress import Progress
from .. import checkpoints, hub
from ..onnx_export import export_onnx
from .dinov2 import Backbone, Normalise, is_dinov2, require_exportable
from .heads import Heads, dinovdeau_head, probabilities
from .library import PROCESSOR, THRESHOLDS
from .saving import PROBABILITIES, classifier_card, save, save_with_heads

_HEAD = "classifier."
# ConvNeXt's processor crops only inputs that are smaller than this.
_CROPS_BELOW_PX = 384
_PREPROCESSING_TOLERANCE = 0.02
# These models learnt from fully decoded photos. A quick decoding moves ResNet-50's scores by 0.1.
_OVERSAMPLING = 16


def import_classifier(folder: Path, path: Path, progress: Progress) -> None:
    """Export a checkpoint, with its classes, preprocessing and thresholds."""
    require_exportable(folder)
    config, head_weights = checkpoints.read_config(folder), _head_weights(folder)
    legend, task = _legend(folder), _task(config, "0.weight" in head_weights and is_dinov2(config))
    view, normalise = _preprocessing(folder)
    thresholds = {}
    if (folder / THRESHOLDS).is_file():
        by_key = read_thresholds(folder / THRESHOLDS, legend.names, progress)
        thresholds = {n: by_key[name_key(n)] for n in legend.names if name_key(n) in by_key}
    origin = {"architecture": config.get("model_type")}
    card = classifier_card(legend, task, view, is_dinov2(config), thresholds, origin)
    progress.update(0.3)
    if is_dinov2(config):
        backbone = Backbone(folder, normalise)
        head = _dinov2_head(head_weights, 2 * backbone.model.config.hidden_size, len(legend))
        save_with_heads(path, backbone.to_onnx(), Heads(head, None, task), card)
        return
    model, buffer = checkpoints.load_whole("AutoModelForImageClassification", folder), io.BytesIO()
    example = {"pixels": torch.zeros(2, 3, view.height_px, view.width_px)}
    free_axes = {name: {0: "batch"} for name in ("pixels", PROBABILITIES)}
    with checkpoints.reading(folder), torch.no_grad():
        export_onnx(_Scores(normalise, model, task), example, [PROBABILITIES], free_axes, buffer)
    save(path, onnx.load_model_from_string(buffer.getvalue()), card)


class _Scores(nn.Module):
    def __init__(self, normalise: Normalise, model: Any, task: str) -> None:
        super().__init__()
        self.normalise, self.model, self._task = normalise, model, task

    def forward(self, pixels: Tensor) -> Tensor:
        return probabilities(self.model(self.normalise(pixels)).logits, self._task)


def _head_weights(folder: Path) -> dict[str, Tensor]:
    with checkpoints.reading(folder), safe_open(folder / hub.WEIGHTS, "pt") as file:
        names = [name for name in file.keys() if name.startswith(_HEAD)]  # noqa: SIM118
        return {name.removeprefix(_HEAD): file.get_tensor(name) for name in names}


def _dinov2_head(weights: dict[str, Tensor], inputs: int, classes: int) -> nn.Module:
    """Build whichever head the weights are for. transformers knows only the linear one."""
    if not weights:
        raise UserError(
            "The checkpoint has no classifier weights: it is a bare backbone. "
            "Give it to trainclassifier as BACKBONE."
        )
    head = nn.Linear(inputs, classes) if "weight" in weights else dinovdeau_head(inputs, classes)
    try:
        head.load_state_dict(weights)
    except RuntimeError as error:
        raise UserError(
            f"The checkpoint's head is not a whole linear or DinoVdeau head for {classes} "
            f"classes. {' '.join(str(error).split())}"
        ) from error
    return head


def _legend(folder: Path) -> Legend:
    with checkpoints.reading(folder):
        labels = checkpoints.load_part("AutoConfig", folder).id2label
    names: dict[str, str] = {}
    for number, index in enumerate(sorted(labels), 1):
        # ImageNet has two cranes.
        name = (
            labels[index] if name_key(labels[index]) not in names else f"{labels[index]} {number}"
        )
        names[name_key(name)] = name
    return Legend.of(dict(enumerate(names.values(), 1)))


def _task(config: dict[str, Any], is_dinovdeau: bool) -> str:
    stated = config.get("problem_type")
    if stated is None:
        is_multi = is_dinovdeau or len(config.get("id2label", ())) == 1
        return MULTI_LABEL if is_multi else SINGLE_LABEL
    if stated == "regression" and not is_dinovdeau:
        raise UserError("The checkpoint predicts quantities, not classes.")
    return SINGLE_LABEL if stated == "single_label_classification" else MULTI_LABEL


def _preprocessing(folder: Path) -> tuple[View, Normalise]:
    """Restate the checkpoint's own processor, and make sure that nothing was lost on the way."""
    if not (folder / PROCESSOR).is_file():
        raise UserError(f"{folder.name} has no {PROCESSOR}, which says how to prepare its photos.")
    with checkpoints.reading(folder):
        processor = checkpoints.load_part("AutoImageProcessor", folder)
        settings = processor.to_dict()
        view = _view(settings)._replace(oversampling=_OVERSAMPLING)
        is_normalised = settings.get("do_normalize")
        mean, std = (settings["image_mean"], settings["image_std"]) if is_normalised else ([0], [1])
        normalise = Normalise(mean, std)
        blobs = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
        trial = Image.fromarray(blobs).resize((800, 600), Image.Resampling.BICUBIC)
        expected = processor(trial, return_tensors="pt")["pixel_values"]
    found = normalise(torch.tensor(view.of(trial))[None] / 255)
    if found.shape != expected.shape or (found - expected).abs().mean() > _PREPROCESSING_TOLERANCE:
        raise UserError(
            f"The checkpoint's {type(processor).__name__} does more to a photo than resize, crop "
            "and normalise it, which HabiTrace cannot repeat. Choose another classifier."
        )
    return view, normalise


def _view(settings: dict[str, Any]) -> View:
    size, resampling = settings["size"], int(settings["resample"])
    shortest = size.get("shortest_edge")
    resized = [shortest] if shortest else [size["width"], size["height"]]
    if settings.get("do_center_crop"):
        crop = settings["crop_size"]
        return View(crop["width"], crop["height"], resized, resampling)
    if shortest and shortest < _CROPS_BELOW_PX and settings.get("crop_pct"):
        return View(shortest, shortest, [int(shortest / settings["crop_pct"])], resampling)
    return View(resized[0], resized[-1], None, resampling)
