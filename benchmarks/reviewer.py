"""A simulated reviewer, who knows the truth of the surveyed part and nothing of the rest."""

from pathlib import Path

import numpy as np
import rasterio
import shapely
from rasterio.features import geometry_mask, geometry_window

from habitrace.core.geo.vector import Features
from habitrace.core.geo.vector_writing import write_features
from habitrace.core.raster.classmap import ClassRaster
from habitrace.notebook import Verdict

# A patch "is" a class that covers this share of it, and "is not" one that covers the remainder.
CLEAR_SHARE = 0.7


def write_surveyed_area(case: Path, path: Path) -> Path:
    """Write the box west of the test truth's first column."""
    with ClassRaster(case / "truth_test.tif") as test:
        grid, first = test.grid, np.flatnonzero(test.read(test.grid.whole).any(axis=0))[0]
    box = shapely.transform(shapely.box(0, 0, first, grid.height), grid.to_world)
    write_features(path, Features("area", grid.crs, np.array([box]), {}))
    return path


def write_decisions(patches: Features, truth: Path, names: dict[int, str], path: Path) -> Path:
    """Confirm, change or reject each patch. One that is mixed goes to a field visit."""
    verdicts, new_classes = [], []
    with rasterio.open(truth) as raster:
        for polygon, mapped in zip(patches.geometries, patches.fields["class_name"], strict=True):
            window = geometry_window(raster, [polygon])
            ids = raster.read(1, window=window)
            ids = ids[~geometry_mask([polygon], ids.shape, raster.window_transform(window))]
            shares = {name: np.sum(ids == i) / max(np.sum(ids > 0), 1) for i, name in names.items()}
            leader, verdict = max(shares, key=shares.get), Verdict.FIELD_VISIT
            if shares[leader] >= CLEAR_SHARE:
                verdict = Verdict.CONFIRMED if leader == mapped else Verdict.CHANGED
            elif ids.any() and shares[mapped] <= 1 - CLEAR_SHARE:
                verdict = Verdict.REJECTED
            verdicts.append(verdict.value)
            new_classes.append(leader if verdict is Verdict.CHANGED else None)
    fields = {
        "class_name": patches.fields["class_name"],
        "verdict": np.array(verdicts, object),
        "new_class": np.array(new_classes, object),
    }
    write_features(path, Features("decisions", patches.crs, patches.geometries, fields))
    return path
