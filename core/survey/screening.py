"""Leave out the frames and classes that would put false habitats on a map."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import name_key
from ..tables.headers import get_unit_factor
from ..tables.numbers import try_numbers
from . import columns, seatizen
from .frames import Survey
from .scores import ClassChoice

# In RTKLIB's codes, which Seatizen uses: no solution, and an uncorrected one.
_POOR_FIX_CODES = (0, 5)
_POOR_FIX_WORDS = ("single", "none", "no fix")
# Classifiers that are shy of a class peak near 0.5, so the bar must be well under that.
_USUAL_THRESHOLD = 0.3
_CONFIDENT_SCORE = 0.6
_CONFIDENT_SHARE = 0.02
_EVERYWHERE_SHARE = 0.8
_MIN_CONFIRMED = 4
_DEVIATIONS = 4


def usable_frames(survey: Survey, max_position_error_m: float, progress: Progress) -> Array:
    """Tell which frames are neither marked unusable nor poorly positioned, and report the rest."""
    unusable = (
        (_values(survey, "unusable") > seatizen.THRESHOLDS["useless"])
        | _says(survey, "unusable", ("true", "yes"))
        | (_values(survey, "usable") == 0)
        | _says(survey, "usable", ("false", "no"))
    )
    errors_m = [_values(survey, role) for role in ("sd_north", "sd_east", "position_error")]
    poor_fix = (
        np.isin(_values(survey, "fix"), _POOR_FIX_CODES)
        | _says(survey, "fix", _POOR_FIX_WORDS)
        | (np.fmax.reduce(errors_m) > max_position_error_m)
    )
    usable = ~(unusable | poor_fix)
    counts = f"{unusable.sum()} marked unusable, {(poor_fix & ~unusable).sum()} with a poor fix"
    if not usable.any():
        raise UserError(
            f"Every frame of {survey.name} is dropped: {counts}. "
            "Set KEEP_ALL_FRAMES to use them anyway."
        )
    if not usable.all():
        progress.warn(
            f"{survey.name}: dropped {(~usable).sum()} of {len(usable)} frames: {counts}. "
            "KEEP_ALL_FRAMES keeps them."
        )
    return np.asarray(usable)


def thresholds(choice: ClassChoice) -> Array:
    """Return the score above which each class counts as detected."""
    return np.array(
        [
            min(seatizen.THRESHOLDS.get(name_key(n), _USUAL_THRESHOLD) for n in choice.sources[i])
            for i in choice.legend.ids
        ]
    )


def find_subclasses(choice: ClassChoice) -> dict[int, dict[int, float]]:
    """Return, for the id of each umbrella class, its subclasses' ids and detection thresholds."""
    limits = dict(zip(choice.legend.ids, thresholds(choice).tolist(), strict=True))
    keys = {class_id: set(map(name_key, choice.sources[class_id])) for class_id in limits}
    subclasses = {
        umbrella_id: {
            class_id: limit
            for class_id, limit in limits.items()
            if class_id != umbrella_id and keys[class_id] <= seatizen.CORAL_FORMS
        }
        for umbrella_id in limits
        if keys[umbrella_id] == {seatizen.LIVING_CORAL}
    }
    return {umbrella_id: members for umbrella_id, members in subclasses.items() if members}


def habitat_classes(
    choice: ClassChoice, observations: Sequence[tuple[Array, Array]], progress: Progress
) -> list[int]:
    """Return the ids of the classes that are habitats and were detected, and report the rest.

    Each observation is (n, 2) positions in metres with their (n, classes) scores.
    """
    limits = thresholds(choice)
    detected = np.any([_detected(*observation, limits) for observation in observations], axis=0)
    kept, not_habitat, undetected = [], [], []
    for habitat, was_seen in zip(choice.legend, detected, strict=True):
        if name_key(habitat.name) in seatizen.NON_HABITAT:
            not_habitat.append(habitat.name)
        elif was_seen:
            kept.append(habitat.id)
        else:
            undetected.append(habitat.name)
    for reason, names in (("not habitats", not_habitat), ("never really detected", undetected)):
        if names:
            progress.warn(
                f"Left out as {reason}: {', '.join(names)}. CLASSES or KEEP_ALL_CLASSES keeps them."
            )
    return kept


def _detected(positions_m: Array, scores: Array, limits: Array) -> Array:
    """Tell which classes were really seen, and not just touched by the classifier's noise.

    Noise strikes frames at random, whereas a habitat shows in neighbouring frames.
    Frames too far apart to confirm each other need many confident scores instead.
    """
    confident = np.mean(scores > np.maximum(limits, _CONFIDENT_SCORE), axis=0) >= _CONFIDENT_SHARE
    # A class that is everywhere has no pattern to confirm.
    confident |= np.mean(scores > np.maximum(limits, _USUAL_THRESHOLD), axis=0) >= _EVERYWHERE_SHARE
    if len(scores) < 2:
        return np.asarray(confident)
    nearest = KDTree(positions_m).query(positions_m, k=2)[1]
    is_self = nearest[:, 0] == np.arange(len(scores))
    neighbour = np.where(is_self, nearest[:, 1], nearest[:, 0])
    hits = scores > limits
    confirmed = (hits & hits[neighbour]).sum(axis=0)
    share = hits.mean(axis=0)
    chance = share**2 * len(scores)
    # Most neighbours are mutual, so each pair counts twice.
    deviation = np.sqrt(2 * len(scores)) * share * (1 - share)
    return np.asarray(confident | (confirmed >= chance + _MIN_CONFIRMED + _DEVIATIONS * deviation))


def _values(survey: Survey, role: str) -> Array:
    column = columns.find(survey.table, role)
    if column is None:
        return np.full(len(survey.table), np.nan)
    values = try_numbers(survey.table, column)[0] * get_unit_factor(column)
    is_percentage = role == "unusable" and np.any(values > 1.001)
    return values / 100 if is_percentage else values


def _says(survey: Survey, role: str, words: tuple[str, ...]) -> Array:
    column = columns.find(survey.table, role)
    if column is None or survey.table.fields[column].dtype != object:
        return np.zeros(len(survey.table), bool)
    return np.isin([str(cell).strip().lower() for cell in survey.table.fields[column]], words)
