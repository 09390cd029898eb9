"""What adding a class from a few outlines costs the old classes.

Small dark animals, like the paper's sea cucumbers, are painted on the imagery. They are simulated.
"""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np
import pyogrio.raw
import rasterio
import shapely
from harness import CASES, Bench, Result, class_ious, qgis_process
from rasterio.features import rasterize
from shapely import affinity

ANIMALS_PER_MPX, OUTLINED = 40, 20
NAME = "Sea cucumber"


def run(bench: Bench) -> Iterator[Result]:
    """Score the default model on the imagery as it was, and the new one with the animals."""
    costs = []
    for case in CASES:
        folder, model = bench.work / f"{case}-animals", bench.model(case)
        folder.mkdir(exist_ok=True)
        ortho, truth, outlines = _with_animals(bench.case(case), folder)
        added = qgis_process(
            "mapfromlabels", ORTHO=ortho, LABELS=outlines, START_MODEL=model, OUTPUT_FOLDER=folder
        )
        before = bench.test_ious(case, model.with_name("classes.tif"))
        after = class_ious(added.results["MAP"], truth)
        costs.append(mean(before[name] - after[name] for name in before))
        yield Result(f"{case}: IoU of the new class", after[NAME])
        yield Result(f"{case}: mIoU that the old classes lose", costs[-1])
    yield Result("Mean mIoU that the old classes lose", mean(costs), at_most=0.01)


def _with_animals(case: Path, folder: Path) -> tuple[Path, Path, Path]:
    rng, paths = np.random.default_rng(0), [folder / n for n in ("a.tif", "b.tif", "c.gpkg")]
    with rasterio.open(case / "ortho.tif") as image, rasterio.open(case / "truth_test.tif") as test:
        pixels, ids, place = image.read(), test.read(1), image.transform
        profile = {
            "crs": image.crs,
            "transform": place,
            "width": image.width,
            "height": image.height,
        }
    centres = rng.random((ANIMALS_PER_MPX * ids.size // 10**6, 2)) * ids.shape[::-1]
    # Only where the ground is bright enough to see them on.
    centres = centres[pixels.mean(axis=0)[*centres.astype(int).T[::-1]] > 90]
    animals = [
        affinity.rotate(
            affinity.scale(shapely.Point(at).buffer(1), rng.uniform(8, 14), 4), rng.uniform(0, 180)
        )
        for at in centres
    ]
    painted = rasterize(animals, ids.shape) > 0
    pixels[:, painted] = 0.2 * pixels[:, painted] + rng.normal(
        [[35], [22], [15]], 5, (3, painted.sum())
    ).clip(0)
    ids[painted & (ids > 0)] = ids.max() + 1
    for path, values in zip(paths, (pixels, ids[None]), strict=False):
        with rasterio.open(
            path, "w", count=len(values), dtype="uint8", tiled=True, **profile
        ) as file:
            file.write(values)
    western = [a for a in animals if a.centroid.x < 0.55 * ids.shape[1]][:OUTLINED]
    placed = [affinity.affine_transform(animal, place.to_shapely()) for animal in western]
    names = np.full(len(placed), NAME, object)
    pyogrio.raw.write(
        paths[2],
        shapely.to_wkb(placed),
        [names],
        ["class"],
        geometry_type="Polygon",
        crs=profile["crs"].to_wkt(),
    )
    return tuple(paths)
