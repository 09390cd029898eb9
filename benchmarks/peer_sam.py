"""The peers: SAM 2.1 in transformers, and ViT-B in segment-anything, both in float32 PyTorch."""

import re
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

# From the names in Hugging Face's copy of ViT-B to those of the original checkpoint.
_RENAMES = (
    (r"^vision_encoder", "image_encoder"),
    (r"^shared_image_embedding.*", "prompt_encoder.pe_layer.positional_encoding_gaussian_matrix"),
    (r"encoder\.layers", "encoder.blocks"),
    (r"embed\.projection", "embed.proj"),
    (r"neck\.conv(\d)", lambda match: f"neck.{2 * int(match[1]) - 2}"),
    (r"neck\.layer_norm(\d)", lambda match: f"neck.{2 * int(match[1]) - 1}"),
    (r"mask_embed\.conv(\d)", lambda match: f"mask_downscaling.{3 * int(match[1]) - 3}"),
    (r"mask_embed\.layer_norm(\d)", lambda match: f"mask_downscaling.{3 * int(match[1]) - 2}"),
    (r"\.point_embed\.", ".point_embeddings."),
    (r"upscale_conv(\d)", lambda match: f"output_upscaling.{3 * int(match[1]) - 3}"),
    (r"upscale_layer_norm", "output_upscaling.1"),
    (r"layer_norm", "norm"),
    (r"(mlps\.\d|head)\.layers\.0", r"\1.layers.1"),
    (r"proj_in", "layers.0"),
    (r"proj_out", "layers.2"),
)
VIT_B = "facebook/sam-vit-base"


def hub_folder(name: str) -> Path:
    """Download a model into Hugging Face's own cache."""
    return Path(snapshot_download(name, allow_patterns=["config.json", "model.safetensors"]))


def write_vit_b_checkpoint(path: Path) -> Path:
    """Write ViT-B's weights as the .pth file that segment-anything reads."""
    weights = {}
    for name, tensor in load_file(hub_folder(VIT_B) / "model.safetensors").items():
        for pattern, replacement in _RENAMES:
            name = re.sub(pattern, replacement, name)
        if "shared_embedding" not in name:
            weights[name] = tensor
    torch.save(weights, path)
    return path


def normalised(pixels: np.ndarray) -> torch.Tensor:
    """Turn (3, rows, cols) bytes into the input of either model."""
    mean, std = np.c_[[123.675, 116.28, 103.53]], np.c_[[58.395, 57.12, 57.375]]
    return torch.from_numpy((pixels - mean[..., None]) / std[..., None]).float()[None]


@torch.no_grad()
def vit_b_logits(model: torch.nn.Module, embedding: torch.Tensor, click: np.ndarray) -> np.ndarray:
    """Return the mask for one click that ViT-B itself scores highest."""
    points = torch.tensor(click[None, None] - 0.5).float(), torch.ones(1, 1)
    sparse, dense = model.prompt_encoder(points, None, None)
    positions = model.prompt_encoder.get_dense_pe()
    masks, scores = model.mask_decoder(embedding, positions, sparse, dense, True)
    return masks[0, scores[0].argmax()].numpy()
