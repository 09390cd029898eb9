"""Load the three kinds of SAM checkpoint into one shape, for export."""

import importlib
import importlib.util
import pickle  # nosec B403  # Only for its error.
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ...core.outlining.chips import CHIP_PX
from ...errors import UserError

_ORIGINAL_SIZES = {768: "vit_b", 1024: "vit_l", 1280: "vit_h"}


class Network(NamedTuple):
    """A SAM in PyTorch.

    `encode` turns a normalised image into feature maps, the coarsest last. `decode` takes
    those, the prompt's tokens, an embedded mask, and whether to give three masks or one, and
    returns masks and their scores. `no_mask` stands in where `embed_mask` has nothing to embed.
    `kinds` embeds padding, the two kinds of click and a box's two corners.
    """

    module: nn.Module
    encode: Callable[[Tensor], Sequence[Tensor]]
    decode: Callable[[Sequence[Tensor], Tensor, Tensor, bool], Sequence[Tensor]]
    embed_mask: nn.Module
    no_mask: Tensor
    frequencies: Tensor
    kinds: Tensor


def load_network(source: Path) -> Network:
    """Load a Hugging Face folder of SAM, SAM 2 or SAM 2.1, or an original checkpoint."""
    if source.is_file():
        return _from_original(load_original(source))
    model = load_transformers(source)
    return _from_sam(model) if model.config.model_type == "sam" else _from_sam2(model)


def load_transformers(folder: Path) -> Any:
    """Return the transformers model in a folder. Missing weights are an error."""
    from .. import checkpoints  # transformers loads slowly, and .pth files do without it.

    names = {"sam": "SamModel", "sam2": "Sam2Model", "sam2_video": "Sam2Model"}
    kind = checkpoints.read_config(folder).get("model_type")
    if kind not in names:
        raise UserError(f"{folder.name} is a '{kind}' model. Choose SAM, SAM 2 or SAM 2.1.")
    model = checkpoints.load_whole(names[kind], folder)
    if model.config.prompt_encoder_config.image_size != CHIP_PX:
        raise UserError(f"{folder.name} does not take images of {CHIP_PX} pixels, as SAM does.")
    return model.eval()


def load_original(checkpoint: Path) -> Any:
    """Return segment-anything's model for a .pth file, of whichever size the file is."""
    try:
        weights = torch.load(checkpoint, map_location="cpu", weights_only=True)
        model = original_builder(_ORIGINAL_SIZES[weights["image_encoder.pos_embed"].shape[-1]])()
        model.load_state_dict(weights)
    except (pickle.UnpicklingError, EOFError, LookupError, RuntimeError, TypeError) as error:
        raise UserError(
            f"{checkpoint.name} is not a SAM ViT-B, ViT-L or ViT-H checkpoint, or is damaged. "
            "For SAM 2, give its Hugging Face name or folder."
        ) from error
    return model


def original_builder(size: str) -> Callable[[], Any]:
    """Return segment-anything's function that builds a model of this size."""
    # The package's __init__ imports torchvision, which the networks themselves do not need.
    if spec := importlib.util.find_spec("segment_anything"):
        sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec))
    return importlib.import_module("segment_anything.build_sam").sam_model_registry[size]


def _from_sam2(model: Any) -> Network:
    prompts, backbone = model.prompt_encoder, model.vision_encoder.backbone
    # Left as a resize, this takes OpenVINO over a minute to compile.
    placed = backbone._get_pos_embed((CHIP_PX // 4, CHIP_PX // 4)).detach().contiguous()
    backbone._get_pos_embed = lambda size: placed
    model.mask_decoder.dynamic_multimask_via_stability = False
    positions = model.get_image_wide_positional_embeddings().detach()

    def encode(image: Tensor) -> Sequence[Tensor]:
        fine, middle, coarse = model.vision_encoder(image).fpn_hidden_states
        return (
            model.mask_decoder.conv_s0(fine),
            model.mask_decoder.conv_s1(middle),
            coarse + model.no_memory_embedding.reshape(1, -1, 1, 1),
        )

    def decode(
        features: Sequence[Tensor], tokens: Tensor, mask: Tensor, several: bool
    ) -> Sequence[Tensor]:
        *finer, coarse = features
        outputs = model.mask_decoder(coarse, positions, tokens[None], mask, several, finer)
        return outputs[0][0], outputs[1][0]

    kinds = torch.cat([prompts.not_a_point_embed.weight, prompts.point_embed.weight])
    frequencies, no_mask = prompts.shared_embedding.positional_embedding, prompts.no_mask_embed
    return Network(model, encode, decode, prompts.mask_embed, no_mask.weight, frequencies, kinds)


def _from_sam(model: Any) -> Network:
    prompts = model.prompt_encoder
    positions = model.get_image_wide_positional_embeddings().detach()

    def decode(
        features: Sequence[Tensor], tokens: Tensor, mask: Tensor, several: bool
    ) -> Sequence[Tensor]:
        masks, scores = model.mask_decoder(features[0], positions, tokens[None], mask, several)
        return masks[0], scores[0]

    return Network(
        model,
        lambda image: [model.get_image_embeddings(image)],
        decode,
        prompts.mask_embed,
        prompts.no_mask_embed.weight,
        prompts.shared_embedding.positional_embedding,
        torch.cat([kind.weight for kind in (prompts.not_a_point_embed, *prompts.point_embed)]),
    )


def _from_original(model: Any) -> Network:
    prompts = model.prompt_encoder
    positions = prompts.get_dense_pe().detach()
    return Network(
        model,
        lambda image: [model.image_encoder(image)],
        lambda features, tokens, mask, several: model.mask_decoder(
            features[0], positions, tokens, mask, several
        ),
        prompts.mask_downscaling,
        prompts.no_mask_embed.weight,
        prompts.pe_layer.positional_encoding_gaussian_matrix,
        torch.cat([k.weight for k in (prompts.not_a_point_embed, *prompts.point_embeddings)]),
    )
