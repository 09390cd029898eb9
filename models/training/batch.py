"""Crops stacked into tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...core.labels.crop import Crop


class Batch(NamedTuple):
    """The fields of `Crop`, each with a leading batch axis. Padded areas have NaN scores."""

    pixels: Tensor
    valid: Tensor
    labels: Tensor
    weights: Tensor
    rejected: Tensor
    rejected_weights: Tensor
    prior: Tensor
    hints: Tensor
    points: Tensor
    scores: Tensor

    @classmethod
    def of(cls, crops: Sequence[Crop], device: torch.device) -> Batch:
        """Stack crops on a device."""
        most = max(len(crop.scores) for crop in crops)
        padded = [
            crop._replace(
                points=np.pad(crop.points, ((0, extra), (0, 0), (0, 0))),
                scores=np.pad(crop.scores, ((0, extra), (0, 0)), constant_values=np.nan),
            )
            for crop in crops
            for extra in [most - len(crop.scores)]
        ]
        stacks = (np.ascontiguousarray(np.stack(part)) for part in zip(*padded, strict=True))
        batch = cls._make(torch.from_numpy(stack).to(device) for stack in stacks)
        return batch._replace(pixels=batch.pixels.contiguous(memory_format=torch.channels_last))
