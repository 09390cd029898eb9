"""How much of the map each class covers."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..classes import HabitatClass, Legend


class ClassCover(NamedTuple):
    """One class's totals. Its confidence is a mean over its area."""

    habitat: HabitatClass
    area_m2: float
    share: float
    patches: int
    confidence: float


def class_cover(patches: dict[str, Array], legend: Legend) -> list[ClassCover]:
    """Add up the patches of each class."""
    areas, confidence = patches["area_m2"], patches["confidence"]
    rows = []
    for habitat in legend:
        own = patches["class_id"] == habitat.id
        area = float(areas[own].sum())
        mean = float(areas[own] @ confidence[own]) / area if area else np.nan
        rows.append(ClassCover(habitat, area, area / (areas.sum() or 1), int(own.sum()), mean))
    return rows
