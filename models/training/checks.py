"""How well a network follows its labels, and the faults that a user must hear of."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from ...core.arrays import Array
from ...core.labels.crop import Crop
from ...core.labels.sampling import CropSource
from ...core.results.metrics import Confusion
from ...errors import UserError
from ...progress import Progress
from .hardware import Hardware
from .losses import targets

_PX_PER_PASS = 4 * 256**2
_CHECKED_CROPS_PER_CLASS = 6
_LOST_RECALL = 0.02
_POOR_KAPPA = 0.3


def require_finite(values: Tensor, step: int) -> None:
    """Stop a run that has diverged."""
    if not values.isfinite().all():
        raise UserError(
            f"Training diverged at step {step}, so no model was written. "
            "Check the imagery, or try another SEED or a lower LEARNING_RATE."
        )


@torch.no_grad()
def predictions(
    network: nn.Module, crops: Iterable[Crop], hardware: Hardware
) -> Iterator[tuple[Array, Array]]:
    """Yield the channels of some crops' labelled cells, and their (n, classes) probabilities."""
    network.eval()
    crops = iter(crops)
    for first in crops:
        batch = hardware.batch(
            [first, *islice(crops, max(_PX_PER_PASS // first.pixels[0].size - 1, 0))]
        )
        labels, weights = targets(batch)
        probabilities = hardware.logits(network, batch).softmax(dim=1).permute(0, 2, 3, 1)
        yield labels[weights > 0].cpu().numpy(), probabilities[weights > 0].cpu().numpy()
    network.train()


def confusion(
    network: nn.Module, crops: Iterable[Crop], classes: int, hardware: Hardware
) -> Confusion:
    """Compare a network's map of some crops with their labels."""
    parts = (
        Confusion.count(labels, probabilities.argmax(axis=1), classes)
        for labels, probabilities in predictions(network, crops, hardware)
    )
    return sum(parts, Confusion(np.zeros((classes, classes + 1), int)))


def warn_of_a_bad_model(
    network: nn.Module, crops: CropSource, hardware: Hardware, progress: Progress
) -> None:
    """Say if a class is lost, or if the network has not learnt even its own labels."""
    legend, count = crops.legend, crops.worth(_CHECKED_CROPS_PER_CLASS)
    found = confusion(network, crops.of_each_class(count), len(legend), hardware)
    recall = found.per_class()["recall"]
    if lost := [name for name, own in zip(legend.names, recall, strict=True) if own < _LOST_RECALL]:
        progress.warn(
            f"The model almost never finds {', '.join(lost)} where the labels have it. "
            "Such a class may not be visible from above; merge it with another, or train longer."
        )
    elif (kappa := found.overall()["kappa"]) < _POOR_KAPPA:
        progress.warn(
            f"The model follows even its own labels poorly (kappa {kappa:.2f}), so do not trust "
            "its maps. Check that the labels lie where they should, or train longer."
        )
