"""SegFormer and Mask2Former, as transformers builds them."""

from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

from ...errors import UserError
from .. import checkpoints
from ..training.batch import Batch
from ..training.segmenter import INPUT_MEAN, INPUT_STD, Segmenter, for_bands

# What a checkpoint says of its own task, or of where it was kept.
_NOT_SETTINGS = ("id2label", "label2id", "num_labels", "architectures", "_name_or_path")
_DROPOUT = 0.1
_NO_MASK_LOGIT = -30.0


class Transformer(Segmenter):
    """A network of which a checkpoint may give all, or only the encoder."""

    takes_any_size = False
    model: Any
    # By a checkpoint's model type: the class that reads it, and its place in `model`.
    sources: dict[str, tuple[str, str]]

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__()
        checkpoints.require_self_contained(settings, "the model")  # They may be START_MODEL's.

    @classmethod
    def settings_in(cls, folder: Path) -> dict[str, Any]:
        """Return the settings with which to build a network that fits a checkpoint."""
        config = checkpoints.read_config(folder)
        if config.get("model_type") not in cls.sources:
            raise UserError(
                f"PRETRAINED is a '{config.get('model_type')}' model, "
                f"but this recipe takes {' or '.join(cls.sources)}."
            )
        return _settings_only(config)

    def load_pretrained(self, folder: Path) -> None:
        """Take a checkpoint's weights, adapted to the number of bands."""
        reader, place = self.sources[checkpoints.read_config(folder)["model_type"]]
        part = self.model.get_submodule(place)
        own = part.state_dict()
        weights = checkpoints.load_whole(reader, folder, safetensors_only=False).state_dict()
        for name, values in own.items():
            if weights[name].shape != values.shape:
                weights[name] = for_bands(weights[name], values.shape[1])
        part.load_state_dict({name: weights[name] for name in own})

    def _outputs(self, pixels: Tensor, **options: Any) -> Any:
        return self.model((pixels - INPUT_MEAN) / INPUT_STD, **options)


class SegFormer(Transformer):
    """Gives logits at a quarter of the resolution. With no settings, it is the size B0."""

    class_layer = "model.decode_head.classifier"
    sources = {"segformer": ("SegformerModel", "segformer")}  # noqa: RUF012

    def __init__(self, settings: dict[str, Any], bands: int, classes: int) -> None:
        super().__init__(settings)
        own = {"num_channels": bands, "num_labels": classes, "reshape_last_stage": True}
        config = transformers.SegformerConfig(**settings | own)
        self.model = transformers.SegformerForSemanticSegmentation(config)

    def forward(self, pixels: Tensor) -> Tensor:
        return self._outputs(pixels).logits


class Mask2Former(Transformer):
    """Gives logits at a quarter of the resolution. The settings are its own, or a Swin's."""

    class_layer = "model.class_predictor"
    sources = {  # noqa: RUF012
        "swin": ("SwinModel", "model.pixel_level_module.encoder.swin"),
        "mask2former": ("Mask2FormerModel", "model"),
    }

    def __init__(self, settings: dict[str, Any], bands: int, classes: int) -> None:
        super().__init__(settings)
        is_whole = settings.get("model_type") == "mask2former"
        swin = _settings_only(settings["backbone_config"] if is_whole else settings)
        swin |= {"num_channels": bands, "drop_path_rate": _DROPOUT, "out_indices": None}
        swin["out_features"] = [f"stage{n}" for n in range(1, 5)]
        own = {"backbone_config": transformers.SwinConfig(**swin), "dropout": _DROPOUT}
        config = transformers.Mask2FormerConfig(
            **(settings if is_whole else {}) | own | {"num_labels": classes, "backbone": None}
        )
        self.model = transformers.Mask2FormerForUniversalSegmentation(config)
        # transformers also skips whole layers at the dropout's rate, and then fails on the next.
        self.model.model.transformer_module.decoder.layerdrop = 0

    def forward(self, pixels: Tensor) -> Tensor:
        outputs = self._outputs(pixels)
        classes = outputs.class_queries_logits.float().softmax(dim=-1)[..., :-1]
        masks = outputs.masks_queries_logits.float().sigmoid()
        scores = classes.transpose(1, 2) @ masks.flatten(2)
        return (scores + 1e-12).log().reshape(len(pixels), -1, *masks.shape[2:])

    def exportable(self, sample: Tensor) -> Segmenter:
        """Return itself. Traced sizes would give float64 positions, which onnxruntime refuses."""
        encoder = self.model.model.pixel_level_module.decoder.encoder
        positions = type(encoder).get_reference_points
        encoder.get_reference_points = lambda shapes, *others, **named: positions(
            [(int(height), int(width)) for height, width in shapes], *others, **named
        )
        return self

    def queries(self, pixels: Tensor) -> list[dict[str, Tensor]]:
        """Return each decoder layer's masks and classes, the final ones last."""
        outputs = self._outputs(pixels, output_auxiliary_logits=True)
        final = {name: outputs[name] for name in ("masks_queries_logits", "class_queries_logits")}
        return [*outputs.auxiliary_logits, final]

    def matching_loss(self, queries: list[dict[str, Tensor]], batch: Batch) -> Tensor:
        """Return Mask2Former's own loss, which has no notion of unlabelled ground but this one."""
        labelled = batch.weights > 0
        classes = [ids[known].unique() for ids, known in zip(batch.labels, labelled, strict=True)]
        masks = [
            ((ids == present[:, None, None]) & known).float()
            for ids, known, present in zip(batch.labels, labelled, classes, strict=True)
        ]
        layers = [
            {name: values.to(labelled.device, torch.float32) for name, values in layer.items()}
            for layer in queries
        ]
        for layer in layers:
            drawn = layer["masks_queries_logits"]
            layer["masks_queries_logits"] = drawn.masked_fill(~labelled[:, None], _NO_MASK_LOGIT)
        parts = self.model.get_loss_dict(
            **layers[-1], mask_labels=masks, class_labels=classes, auxiliary_predictions=layers[:-1]
        )
        return self.model.get_loss(parts).sum()


def _settings_only(config: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in config.items() if name not in _NOT_SETTINGS}
