"""Fitting heads to frozen features."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from ...core.arrays import Array
from ...core.classification.examples import SINGLE_LABEL
from ...progress import Progress
from .heads import dinovdeau_head, losses, probabilities

_PENALTIES = (1.0, 0.1, 0.01, 0.001)
_PATCH_PENALTY = 0.05
_ITERATIONS = 50
# DinoVdeau's own schedule.
_BATCH, _RATE, _WEIGHT_DECAY = 32, 1e-3, 1e-4
_MOST_EPOCHS, _SLOW_AFTER, _STOP_AFTER = 150, 5, 10
# An epoch of a few photos is too short to judge a plateau by.
_FEWEST_STEPS = 10


class Lesson(NamedTuple):
    """(n, views, features) of examples, the plain view first, their targets and their weights."""

    features: Tensor
    targets: Tensor
    weights: Tensor
    task: str

    @classmethod
    def of(cls, features: Array, targets: Array, weights: Array, task: str) -> Lesson:
        """Wrap arrays."""
        floats = partial(torch.as_tensor, dtype=torch.float32)
        return cls(floats(features), floats(targets), floats(weights), task)

    def take(self, rows: Array) -> Lesson:
        """Keep the rows that a mask marks."""
        return Lesson(self.features[rows], self.targets[rows], self.weights[rows], self.task)

    def loss(self, logits: Tensor) -> float:
        """Return the weighted mean loss of one row of logits per example."""
        return float(losses(logits, self.targets, self.task) @ self.weights / self.weights.sum())

    @torch.no_grad()
    def logits(self, head: nn.Module) -> Tensor:
        """Run a head on the plain views."""
        return head.eval()(self.features[:, 0])

    def scores(self, head: nn.Module) -> Array:
        """Return a head's (n, classes) scores for the plain views."""
        return probabilities(self.logits(head), self.task).numpy()


def fit_heads(
    kind: str, lesson: Lesson, folds: Sequence[Array], progress: Progress
) -> tuple[list[nn.Module], nn.Module]:
    """Return a head trained without each fold, and one trained on everything.

    The folds choose the linear head's penalty, or the length of DinoVdeau's schedule.
    """
    splits = ((lesson.take(~fold), lesson.take(fold)) for fold in progress.track(folds))
    if kind == "linear":
        tried = [_with_each_penalty(*split) for split in splits]
        best = int(np.sum([[loss for loss, _ in own] for own in tried], axis=0).argmin())
        return [own[best][1] for own in tried], _fit_linear(lesson, [_PENALTIES[best]])[0]
    runs = [_fit_dinovdeau(*split) for split in splits]
    typical = sorted((rates for _, rates in runs), key=len)[len(runs) // 2]
    head, optimiser = _new_dinovdeau(lesson)
    for rate in typical:
        _epoch(head, optimiser, lesson, rate)
    return [own for own, _ in runs], head.eval()


def fit_patch_head(tokens: Array, columns: Array, classes: int) -> nn.Module:
    """Return a linear head for single tokens, in which every class counts alike."""
    weights = 1 / np.bincount(columns)[columns]
    lesson = Lesson.of(tokens[:, None], np.eye(classes)[columns], weights, SINGLE_LABEL)
    return _fit_linear(lesson, [_PATCH_PENALTY])[0]


def _with_each_penalty(training: Lesson, validation: Lesson) -> list[tuple[float, nn.Module]]:
    return [(validation.loss(validation.logits(h)), h) for h in _fit_linear(training, _PENALTIES)]


def _fit_linear(lesson: Lesson, penalties: Sequence[float]) -> list[nn.Module]:
    """Fit a logistic regression for each penalty, each starting from the one before.

    scikit-learn's takes neither soft nor unknown targets.
    """
    views, width = lesson.features.shape[1:]
    inputs, classes = lesson.features.flatten(0, 1), lesson.targets.shape[1]
    mean, spread = inputs.mean(dim=0), inputs.std()
    inputs = (inputs - mean).div_(spread)
    targets, weights = (t.repeat_interleave(views, dim=0) for t in (lesson.targets, lesson.weights))
    weights = weights / weights.sum()

    def objective(flat: Array, penalty: float) -> tuple[float, Array]:
        values = torch.tensor(flat.reshape(-1, classes), dtype=torch.float32, requires_grad=True)
        loss = losses(inputs @ values[1:] + values[0], targets, lesson.task) @ weights
        loss = loss + penalty * values[1:].square().sum()
        return loss.item(), torch.autograd.grad(loss, values)[0].double().numpy().ravel()

    heads: list[nn.Module] = []
    flat = np.zeros((1 + width) * classes)
    for penalty in penalties:
        options = {"maxiter": _ITERATIONS}
        with threadpool_limits(1, "blas"):  # SciPy's idle threads would spin on torch's cores.
            flat = minimize(objective, flat, (penalty,), "L-BFGS-B", jac=True, options=options).x
        values, head = torch.tensor(flat.reshape(-1, classes)).float(), nn.Linear(width, classes)
        weight = values[1:] / spread
        head.load_state_dict({"weight": weight.T, "bias": values[0] - mean @ weight})
        heads.append(head)
    return heads


def _new_dinovdeau(lesson: Lesson) -> tuple[nn.Module, torch.optim.Optimizer]:
    head = dinovdeau_head(lesson.features.shape[2], lesson.targets.shape[1])
    return head, torch.optim.Adam(head.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)


def _fit_dinovdeau(training: Lesson, validation: Lesson) -> tuple[nn.Module, list[float]]:
    """Return the head of the best epoch, and the learning rate of each epoch up to it."""
    head, optimiser = _new_dinovdeau(training)
    rates: list[float] = []
    rate, best_loss, best_epochs, best_weights = _RATE, np.inf, 0, {}
    while len(rates) < min(_MOST_EPOCHS, best_epochs + _STOP_AFTER):
        if len(rates) == best_epochs + _SLOW_AFTER:
            rate /= 10
        rates.append(rate)
        _epoch(head, optimiser, training, rate)
        if (loss := validation.loss(validation.logits(head))) < best_loss:
            best_loss, best_epochs = loss, len(rates)
            best_weights = {name: tensor.clone() for name, tensor in head.state_dict().items()}
    head.load_state_dict(best_weights)
    return head, rates[:best_epochs]


def _epoch(head: nn.Module, optimiser: torch.optim.Optimizer, lesson: Lesson, rate: float) -> None:
    head.train()
    optimiser.param_groups[0]["lr"] = rate
    for rows in sampled_batches(lesson.weights, _BATCH, _FEWEST_STEPS):
        views = torch.randint(lesson.features.shape[1], rows.shape)
        loss = losses(head(lesson.features[rows, views]), lesson.targets[rows], lesson.task)
        optimiser.zero_grad()
        (loss.mean() / lesson.targets.shape[1]).backward()  # type: ignore[no-untyped-call]
        optimiser.step()


def sampled_batches(weights: Tensor, size: int, fewest: int) -> Tensor:
    """Return (batches, size) rows for one epoch, each drawn as often as its weight says."""
    count = max(round(len(weights) / size), fewest)
    return torch.multinomial(weights, count * size, replacement=True).reshape(count, size)
