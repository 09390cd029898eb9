"""The default student's training loop."""

import math
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...core.labels.hints import Block, Hints
from ...core.labels.sampling import CropSource
from ...core.report.history import Checkpoint, History
from ...progress import Progress
from ..pretrained import Start
from .batch import Batch
from .checks import confusion, require_finite
from .flights import as_other_flights
from .guide import Guide
from .hardware import Hardware
from .losses import lenient_on_new_classes, rough_label_loss, student_loss
from .network import Student
from .offset import correct_offsets
from .resuming import SavedRun
from .schedule import PIXELS_PER_STEP, VOTES_FROM, rate_factor
from .segmenter import Trained

_TRUNK_RATE, _FURTHER_TRUNK_RATE, _HEAD_RATE = 1e-3, 3e-4, 3e-3
# Shares of the run. Held-out blocks rejoin for the end, so that no label goes unused.
_HELD_OUT_UNTIL = 0.7
_OFFSETS_AT = (0.1, 0.2, 0.4)
# Until this step the student's map is mostly chance, and a survey would be moved to fit that.
_OFFSETS_FROM_STEP = 30
# The guide could learn a survey's offset, so it starts once that has been corrected.
_GUIDE_AT = (0.2, 0.6)
_HINTED_SHARE, _DISTILLING_HINTED_SHARE = 1 / 3, 1 / 2
_CHECKPOINTS = 10


@dataclass(frozen=True)
class Plan:
    """One run. With `dice_only`, labels are taken for rough ones.

    A run that `distils` follows the hints that the crops already have, with no vote of its own.
    """

    steps: int
    seed: int
    dice_only: bool
    finds_offsets: bool = True
    distils: bool = False


@dataclass
class _Position:
    """Where a run has got to, in values that can be saved."""

    step: int = 0
    losses: list[float] = field(default_factory=list)
    checkpoints: list[tuple[int, float, float | None]] = field(default_factory=list)
    offsets_px: list[list[float]] = field(default_factory=list)
    guided_rounds: int = 0
    hints: dict[Block, Tensor] = field(default_factory=dict)


class Trainer:
    """Trains the default student on random crops."""

    def __init__(self, crops: CropSource, start: Start, plan: Plan) -> None:
        self._crops, self._plan, self._is_further = crops, plan, start.card is not None
        self._hardware, self._at = Hardware.best(), _Position()
        torch.manual_seed(plan.seed)
        self.student = student = Student(crops.bands, len(crops.legend))
        if start.card is None:
            student.load_pretrained(start.weights)
        else:
            student.load_earlier(start.weights, start.card.classes, crops.legend)
            # A few new labels are no fair sample, and their statistics would undo the old classes.
            student.keeps_statistics = True
        known = start.card.classes if start.card else crops.legend
        self._is_new = torch.tensor([known.find(name) is None for name in crops.legend.names])
        self._hardware.take(student.train())
        self._optimiser = torch.optim.AdamW(
            [{"params": own} for own in student.learners()], fused=True
        )
        self._held_out = crops.validation_crops()
        self._size = max(round(PIXELS_PER_STEP / crops.side_px**2), 2)

    def fit(self, guide: Guide | None, state: Path, progress: Progress) -> Trained:
        """Train, going on from `state` if it exists."""
        crops = self._crops
        saved = SavedRun(state, self.student, self._optimiser, crops.rng)
        self._at = at = _Position(**saved.resume(progress))
        if at.offsets_px:
            crops.offsets_px[:] = at.offsets_px
        rounds = _GUIDE_AT if guide else ()
        shares = progress.shares(2 * len(rounds) + 1)
        self._give_hints()
        for number, share in enumerate(rounds):
            self._run_until(share, saved, next(shares))
            guiding = next(shares)
            if guide and at.guided_rounds == number:
                found = guide.hints(self.student, guiding)
                at.hints = {block: torch.from_numpy(values) for block, values in found.items()}
                at.guided_rounds += 1
                self._give_hints()
        self._run_until(1, saved, next(shares))
        saved.save(vars(at))
        curve = [Checkpoint(*point) for point in at.checkpoints]
        agreement = next((p.agreement for p in reversed(curve) if p.agreement is not None), None)
        history = History(curve, len(self._held_out), agreement, chose_epoch=False)
        return Trained(self.student, {}, history, {})

    def _give_hints(self) -> None:
        if blocks := {block: values.numpy() for block, values in self._at.hints.items()}:
            self._crops.take_hints(Hints(blocks, self._crops.stride))

    def _run_until(self, share: float, saved: SavedRun, progress: Progress) -> None:
        at = self._at
        for step in progress.track(range(at.step + 1, self._step_at(share) + 1)):
            at.step, holding = step, step <= self._step_at(_HELD_OUT_UNTIL)
            _, self._size = self._hardware.fitting(
                partial(self._step, holding), self._size, progress
            )
            may_move = self._plan.finds_offsets and step >= _OFFSETS_FROM_STEP
            if may_move and step in map(self._step_at, _OFFSETS_AT):
                correct_offsets(self.student, self._crops, self._hardware)
                at.offsets_px = self._crops.offsets_px.tolist()
            if step in (self._step_at(n / _CHECKPOINTS) for n in range(1, _CHECKPOINTS + 1)):
                agreement = self._agreement() if holding else None
                at.checkpoints.append((step, float(np.mean(at.losses)), agreement))
                at.losses.clear()
            saved.save_if_due(vars(at))

    def _step(self, holding: bool, size: int) -> None:
        self._learn(self._batch(holding, size))

    def _batch(self, holding: bool, size: int) -> Batch:
        crops = self._crops
        hinted = round((_DISTILLING_HINTED_SHARE if self._plan.distils else _HINTED_SHARE) * size)
        drawn = [(crops.draw_hinted if n < hinted else crops.draw)(holding) for n in range(size)]
        batch = self._hardware.batch(drawn)
        return batch._replace(pixels=as_other_flights(batch.pixels, crops.rng))

    def _learn(self, batch: Batch) -> None:
        step, plan = self._at.step, self._plan
        logits = self._hardware.logits(self.student, batch)
        require_finite(logits, step)
        if self._is_new.any():
            batch = lenient_on_new_classes(batch, logits, self._is_new)
        votes = not plan.distils and (self._is_further or step > self._step_at(VOTES_FROM))
        loss = (
            rough_label_loss(logits, batch)
            if plan.dice_only
            else student_loss(logits, batch, votes)
        )
        rates = (_FURTHER_TRUNK_RATE if self._is_further else _TRUNK_RATE, _HEAD_RATE)
        for group, rate in zip(self._optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * rate_factor(step, plan.steps)
        self._optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        self._optimiser.step()
        self._at.losses.append(loss.item())

    def _agreement(self) -> float | None:
        found = confusion(self.student, self._held_out, len(self._crops.legend), self._hardware)
        return found.overall()["mean_iou"] if found.total else None

    def _step_at(self, share: float) -> int:
        return math.ceil(self._plan.steps * share)
