"""How long the default student trains, and how fast it learns meanwhile."""

import math

PIXELS_PER_STEP = 6 * 256**2
_STEPS_PER_ROOT_MPX = 200
_FEWEST_STEPS, _MOST_STEPS = 400, 3000
_FURTHER_STEPS = 300
FEWEST_GUIDED_STEPS = 100
_PSEUDOLABEL_PASSES, _FEWEST_PSEUDOLABEL_STEPS, _FEWEST_STEPS_PER_CLASS = 15, 120, 20
# Shares of a run.
_WARM_UP_SHARE, VOTES_FROM = 0.1, 0.3


# How many students a quality trains where there is a guide, or else how much longer one trains.
EFFORTS = {"fast": 1, "best": 3}


def training_steps(labelled_px: float, is_further: bool = False) -> int:
    """Return how long to train. More ground brings more variety, but ever less that is new."""
    if is_further:
        return _FURTHER_STEPS
    steps = _STEPS_PER_ROOT_MPX * math.sqrt(labelled_px / 1e6)
    return round(min(max(steps, _FEWEST_STEPS), _MOST_STEPS))


def pseudolabel_steps(labelled_px: float, classes: int, quality: str) -> int:
    """Return how long to train on pseudo-labels.

    A student first learns what they have in common, which beats them. Given more passes,
    it learns their mistakes by heart.
    """
    passes = _PSEUDOLABEL_PASSES * labelled_px / PIXELS_PER_STEP
    fewest = max(_FEWEST_PSEUDOLABEL_STEPS, _FEWEST_STEPS_PER_CLASS * classes)
    return min(max(round(passes), fewest), training_steps(labelled_px) * EFFORTS[quality])


def rate_factor(step: int, steps: int) -> float:
    """Return the share of the full learning rate at a step, counted from 1."""
    done = (step - 0.5) / steps
    cooled = (done - _WARM_UP_SHARE) / (1 - _WARM_UP_SHARE)
    return min(done / _WARM_UP_SHARE, (1 + math.cos(math.pi * cooled)) / 2)
