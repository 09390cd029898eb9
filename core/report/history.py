"""What happened during training."""

from typing import NamedTuple


class Checkpoint(NamedTuple):
    """The mean loss since the last checkpoint, and the mean IoU with held-out labels."""

    step: int
    loss: float
    agreement: float | None


class History(NamedTuple):
    """A training run's curves, and the last agreement that was measured of the model it kept.

    The held-out blocks either chose the best epoch, or else rejoined for the end of training.
    """

    checkpoints: list[Checkpoint]
    held_out_blocks: int
    agreement: float | None
    chose_epoch: bool
    survey_offset_m: float = 0.0  # The largest shift of a survey on any site.
