"""The layers that turn DINOv2's tokens into class scores."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.classification.examples import SINGLE_LABEL

_DROPOUT = 0.5
_CONTEXT_WEIGHT = 0.5


def dinovdeau_head(inputs: int, classes: int) -> nn.Sequential:
    """Return DinoVdeau's head, numbered as in its checkpoints: two bottlenecks, then logits."""
    layers: list[nn.Module] = []
    for width in (inputs, inputs // 2):
        narrow = width // 2
        layers += [
            nn.Linear(width, narrow),
            nn.ReLU(),
            nn.BatchNorm1d(narrow),
            nn.Dropout(_DROPOUT),
        ]
    return nn.Sequential(*layers, nn.Linear(inputs // 4, classes))


def pooled(tokens: Tensor) -> Tensor:
    """Describe each picture by its class token and its mean patch token."""
    return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1)


def probabilities(logits: Tensor, task: str) -> Tensor:
    """Turn (..., classes) logits into scores."""
    return logits.softmax(dim=-1) if task == SINGLE_LABEL else logits.sigmoid()


def losses(logits: Tensor, targets: Tensor, task: str) -> Tensor:
    """Return each example's cross-entropy. Unknown targets play no part."""
    if task == SINGLE_LABEL:
        return functional.cross_entropy(logits, targets, reduction="none")
    each = functional.binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(), reduction="none"
    )
    return (each * ~targets.isnan()).sum(dim=1)


class Heads(nn.Module):
    """Maps tokens to [N, classes] scores of the picture, and [N, patches, classes] of its patches.

    A patch is first taken for a picture, with the real one's class token for context. A head
    that was trained on patches, if there is one, then sharpens that.
    """

    def __init__(self, picture: nn.Module, patch: nn.Module | None, task: str) -> None:
        super().__init__()
        self.picture, self.patch, self._task = picture, patch, task

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        patches = tokens[:, 1:]
        in_context = torch.cat([tokens[:, :1].expand_as(patches), patches], dim=2)
        flat = self.picture(in_context.flatten(0, 1))
        logits = flat.reshape(tokens.shape[0], -1, int(flat.shape[1]))
        if self.patch is not None:
            logits = self.patch(patches) + _CONTEXT_WEIGHT * logits
        whole = self.picture(pooled(tokens))
        return probabilities(whole, self._task), probabilities(logits, self._task)
