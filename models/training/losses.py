"""What the student is asked to satisfy, for each kind of evidence."""

import torch
from torch import Tensor
from torch.nn import functional

from .batch import Batch

FOOTPRINT_WEIGHT = 3.0
# A classifier says "present" long before a class fills the frame, and is never certain.
_PRESENCE_FLOOR, _PRESENCE_SPAN, _PRESENCE_RATE = 0.03, 0.94, 6.0
# Keeps a class that either side has ruled out from being impossible.
_DOUBT = 0.02
_SURVEYED_WEIGHT = 0.2
_LENIENCE = 0.1
_TINY = 1e-6


def student_loss(logits: Tensor, batch: Batch, student_votes: bool) -> Tensor:
    """Return the whole loss for [N, classes, H, W] logits."""
    probabilities = logits.softmax(dim=1)
    labels, weights = targets(batch, probabilities.detach() if student_votes else None)
    return (
        dice_loss(probabilities, labels, weights)
        + FOOTPRINT_WEIGHT * footprint_loss(probabilities, batch)
        + _given_label_loss(logits, probabilities, batch)
    )


def rough_label_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Return Dice alone, which "The point is the mask" found best for coarse labels."""
    return dice_loss(logits.softmax(dim=1), *targets(batch))


def lenient_on_new_classes(batch: Batch, logits: Tensor, is_new: Tensor) -> Batch:
    """Trust weak labels less where the student finds a class that they could not have named.

    An earlier map calls each example that nobody outlined something else.
    """
    is_found = is_new.to(logits.device)[logits.detach().max(dim=1).indices]
    is_doubted = is_found & (batch.weights < 1)
    return batch._replace(weights=torch.where(is_doubted, _LENIENCE * batch.weights, batch.weights))


def targets(batch: Batch, vote: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Return a channel and a weight per cell: the given label, or else the survey's.

    A frame shows several classes but cannot say where each lies. The guide's hints and the
    student's `vote` settle that among the classes that the survey found there, which sharpens
    borders. Beyond the survey they decide alone.
    """
    belief = (batch.prior + _DOUBT).square() * (batch.hints + _DOUBT)
    belief = belief if vote is None else belief * (vote + _DOUBT)
    inferred = (batch.prior + batch.hints).amax(dim=1) > 0
    labels = torch.where(inferred, belief.max(dim=1).indices, batch.labels.clamp(min=0))
    return labels, batch.weights + inferred


def dice_loss(probabilities: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Return 1 less the mean Dice score over classes. Cells of weight 0 play no part."""
    weighted = probabilities * weights[:, None]
    truth = torch.zeros_like(probabilities).scatter_(1, labels[:, None], weights[:, None])
    overlap = (probabilities * truth).sum(dim=(0, 2, 3))
    return 1 - ((2 * overlap + 1) / ((weighted + truth).sum(dim=(0, 2, 3)) + 1)).mean()


def footprint_loss(probabilities: Tensor, batch: Batch) -> Tensor:
    """Compare each frame's scores with the presence that its footprint's mapped cover implies."""
    scored = ~batch.scores.isnan()
    if not scored.any():
        return probabilities.new_zeros(())
    valid = batch.valid[:, None].to(probabilities.dtype)
    planes = torch.cat([probabilities * valid, valid], dim=1)
    sums = functional.grid_sample(planes, batch.points, align_corners=False).sum(dim=-1)
    cover = (sums[:, :-1] / sums[:, -1:].clamp(min=_TINY)).transpose(1, 2)
    presence = _PRESENCE_FLOOR + _PRESENCE_SPAN * (1 - torch.exp(-_PRESENCE_RATE * cover))
    return functional.binary_cross_entropy(presence[scored], batch.scores[scored])


def _given_label_loss(logits: Tensor, probabilities: Tensor, batch: Batch) -> Tensor:
    """Return the cross-entropy of the user's labels and rejections, which are worth trusting."""
    total = batch.weights.sum() + batch.rejected_weights.sum()
    if not total:
        return probabilities.new_zeros(())
    # Otherwise a single corrected speck would count as much as all the survey around it.
    total = total + _SURVEYED_WEIGHT * (batch.prior.amax(dim=1) > 0).sum()
    wrong = functional.cross_entropy(logits, batch.labels.clamp(min=0), reduction="none")
    rejected = probabilities.gather(1, batch.rejected.clamp(min=0)[:, None])[:, 0]
    against = -torch.log(1 - rejected + _TINY)
    return (wrong * batch.weights + against * batch.rejected_weights).sum() / total
