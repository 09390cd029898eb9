"""How far a nodata mask changes the map beside it. The masks are simulated."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np
import rasterio
from harness import CASES, Bench, Result
from scipy import ndimage

import habitrace

EDGE_WIDTH_PX = 16
MAX_SIDE_PX = 1024


def run(bench: Bench) -> Iterator[Result]:
    """Map part of each case with its default model, with and without each mask."""
    shares = []
    for case in CASES:
        ortho = bench.case(case) / "ortho.tif"
        for name, share in measure_agreement(ortho, bench.model(case), bench.work).items():
            shares.append(share)
            yield Result(f"{case}, {name} mask: classes kept within {EDGE_WIDTH_PX} px", share)
    yield Result(f"Mean classes kept within {EDGE_WIDTH_PX} px", mean(shares), at_least=0.92)


def measure_agreement(ortho: Path, model: Path, directory: Path) -> dict[str, float]:
    """Return, per mask, the share of mapped pixels beside it that keep their unmasked class."""
    with rasterio.open(ortho) as source:
        window = ((0, min(source.height, MAX_SIDE_PX)), (0, min(source.width, MAX_SIDE_PX)))
        pixels = source.read([1, 2, 3], window=window)
        profile = {"crs": source.crs, "transform": source.transform, "dtype": pixels.dtype}
        valid = source.read_masks(1, window=window) > 0
    valid &= pixels.any(axis=0) & (pixels != 255).any(axis=0)  # A mask disables collar detection.
    profile |= {"count": 3, "height": valid.shape[0], "width": valid.shape[1]}

    def map_pixels(mask: np.ndarray) -> np.ndarray:
        path, output = directory / "masked.tif", directory / "masked-map.tif"
        with rasterio.open(path, "w", **profile) as dataset:
            dataset.write(pixels * mask)
            dataset.write_mask(mask)
        habitrace.segment(ortho=path, model=model, output=output, precision="float32")
        with rasterio.open(output) as dataset:
            return np.asarray(dataset.read(1))

    expected, shares = map_pixels(valid), {}
    for name, is_unmasked in _create_masks(*valid.shape).items():
        is_edge = (
            valid & is_unmasked & (ndimage.distance_transform_edt(is_unmasked) <= EDGE_WIDTH_PX)
        )
        shares[name] = float((map_pixels(valid & is_unmasked) == expected)[is_edge].mean())
    return shares


def _create_masks(height: int, width: int) -> dict[str, np.ndarray]:
    rows, cols = np.indices((height, width))
    return {
        "straight": cols % 300 < 200,
        "diagonal": (rows + cols) % 420 < 280,
        "holed": np.hypot(rows % 200 - 100, cols % 200 - 100) > 40,
    }
