"""Hard labels: whether each frame shows each class."""

from pathlib import Path

import numpy as np

from ...progress import Progress
from ..arrays import Array
from ..classes import name_key
from ..classification.thresholds import USUAL_THRESHOLD, read_thresholds
from ..survey import seatizen
from ..survey.pool import ScorePool


def detections(pool: ScorePool, threshold_file: str | None, progress: Progress) -> list[Array]:
    """Return each survey's (frames, classes) 0 or 1: whether any column passes its threshold."""
    columns = [
        name for class_id in pool.choice.legend.ids for name in pool.choice.sources[class_id]
    ]
    given = read_thresholds(Path(threshold_file), columns, progress) if threshold_file else {}
    known = seatizen.THRESHOLDS | given

    def threshold(column: str) -> float:
        return known.get(name_key(column), USUAL_THRESHOLD)

    progress.info(f"Thresholds: {', '.join(f'{name} {threshold(name):g}' for name in columns)}.")
    # The step function leaves a missing score missing.
    return [
        pool.choice.merge({n: np.heaviside(v - threshold(n), 0) for n, v in s.columns.items()})
        for s in pool.surveys
    ]
