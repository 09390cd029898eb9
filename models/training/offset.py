"""Find how far a survey lies from where the orthomosaic shows the same things.

The student sees its crops flipped and turned, so it cannot learn a shift: its map stays on the
imagery. The offset is then the shift of the footprints under which their scores fit that map best.
A survey is first moved only if the slope of that fit is significant over separate blocks of ground.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.stats import f as f_distribution
from torch import Tensor, nn

from ...core.arrays import Array
from ...core.geo.grid import Window
from ...core.labels.crop import Crop
from ...core.labels.from_survey import median_diagonal
from ...core.labels.sampling import CropSource
from ...progress import Progress
from .batch import Batch
from .hardware import Hardware
from .losses import footprint_loss

_CROPS_PER_SITE, _MOST_CROPS, _FEWEST_CROPS = 48, 384, 16
_CROPS_PER_PASS = 6
# The student's output cells are 4 px wide, so a smaller offset is not resolved.
_SMALLEST_SHIFT_PX = 2.5
# A run tests three times, so about 1% of surveys with no offset pass.
_SIGNIFICANCE = 0.01 / 3
_MIN_BLOCKS_PER_SIDE, _MAX_BLOCKS_PER_SIDE = 3, 8
# In footprints' diagonals. Much further off, the survey teaches too little to tell.
_REACH = 0.5


def correct_offsets(network: nn.Module, crops: CropSource, hardware: Hardware) -> None:
    """Move each site's survey where there is evidence of an offset, and refine earlier moves."""
    by_site: dict[int, list[tuple[Window, Crop]]] = defaultdict(list)
    for _ in range(min(_CROPS_PER_SITE * len(crops.footprints), _MOST_CROPS)):
        site, window = crops.place()
        if len((crop := crops.read(site, window)).scores):
            by_site[site].append((window, crop))
    network.eval()
    for site, pairs in by_site.items():
        if len(pairs) < _FEWEST_CROPS:
            continue
        windows, sample = zip(*pairs, strict=True)
        mapped, batch = _predict(network, sample, hardware), hardware.batch(sample)
        diagonal_px = median_diagonal(crops.footprints[site][0])
        reach_px = _REACH * diagonal_px
        if not crops.offsets_px[site].any():
            blocks = _assign_blocks(batch, windows, diagonal_px)
            if (
                compute_p_value(_compute_slopes(mapped, batch, blocks, reach_px / 2))
                > _SIGNIFICANCE
            ):
                continue
        offset_px = crops.offsets_px[site] + _fit_shift_px(mapped, batch, reach_px)
        crops.offsets_px[site] = offset_px if np.hypot(*offset_px) > _SMALLEST_SHIFT_PX else 0
    network.train()


def compute_p_value(slopes: Array) -> float:
    """Return the p-value of Hotelling's test that the (blocks, 2) `slopes` have a mean of zero."""
    block_count = len(slopes)
    if block_count <= 2:
        return 1.0
    mean = slopes.mean(axis=0)
    t_squared = block_count * mean @ np.linalg.pinv(np.cov(slopes.T)) @ mean
    statistic = t_squared * (block_count - 2) / (2 * (block_count - 1))
    return float(f_distribution.sf(statistic, 2, block_count - 2))


def report_offsets(crops: CropSource, progress: Progress) -> None:
    """Say how far each site's survey was moved."""
    for site in crops.footprints:
        grid, name, offset = (
            crops.grids[site],
            crops.sites[site].imagery.name,
            crops.offsets_px[site],
        )
        if not offset.any():
            progress.info(f"No offset was found between the survey and {name}.")
            continue
        east_m, north_m = grid.central_metres() @ offset
        progress.info(
            f"To fit {name}, the survey was moved {100 * np.hypot(east_m, north_m):.0f} cm: "
            f"{100 * abs(east_m):.0f} cm {'east' if east_m > 0 else 'west'} and "
            f"{100 * abs(north_m):.0f} cm {'north' if north_m > 0 else 'south'}."
        )


@torch.no_grad()
def _predict(network: nn.Module, sample: Sequence[Crop], hardware: Hardware) -> Tensor:
    """Average over a half turn, which cancels any shift in the student's own borders."""
    parts = []
    for start in range(0, len(sample), _CROPS_PER_PASS):
        batch = hardware.batch(sample[start : start + _CROPS_PER_PASS])
        turned = batch._replace(pixels=batch.pixels.flip(2, 3))
        upright, inverted = (hardware.logits(network, b).softmax(dim=1) for b in (batch, turned))
        parts.append((upright + inverted.flip(2, 3)) / 2)
    return torch.cat(parts)


def _assign_blocks(batch: Batch, windows: Sequence[Window], diagonal_px: float) -> Array:
    """Return each (crop, footprint)'s block of ground, or -1 for padding.

    Crops overlap and neighbouring frames share their errors, so only blocks are independent.
    """
    is_scored = (~batch.scores.isnan()).any(dim=-1).cpu().numpy()
    centres = (batch.points.mean(dim=2).cpu().numpy() + 1) / 2 * batch.pixels.shape[-1]
    centres = (centres + np.array(windows)[:, None, :2])[is_scored]
    cell_count = len(np.unique(centres // diagonal_px, axis=0))
    side = int(np.clip(np.sqrt(cell_count), _MIN_BLOCKS_PER_SIDE, _MAX_BLOCKS_PER_SIDE))
    indices = np.empty(len(centres), int)
    for column, strip in enumerate(np.array_split(np.argsort(centres[:, 0]), side)):
        for row, members in enumerate(np.array_split(strip[np.argsort(centres[strip, 1])], side)):
            indices[members] = column * side + row
    blocks = np.full(is_scored.shape, -1)
    blocks[is_scored] = indices
    return blocks


def _compute_slopes(mapped: Tensor, batch: Batch, blocks: Array, step_px: float) -> Array:
    """Return each block's central differences of the loss, along the columns and the rows."""
    slopes = []
    for block in np.unique(blocks[blocks >= 0]):
        is_member = torch.from_numpy(blocks == block).to(mapped.device)
        rows = is_member.any(dim=1)
        scores = batch.scores.masked_fill(~is_member[..., None], torch.nan)
        part = batch._replace(
            valid=batch.valid[rows], points=batch.points[rows], scores=scores[rows]
        )
        loss = partial(_compute_loss, mapped[rows], part)
        slopes.append([loss(step) - loss(-step) for step in step_px * np.eye(2)])
    return np.array(slopes)


def _compute_loss(mapped: Tensor, batch: Batch, shift_px: Array) -> float:
    shift = batch.points.new_tensor(2 * shift_px / batch.pixels.shape[-1])
    return footprint_loss(mapped, batch._replace(points=batch.points + shift)).item()


def _fit_shift_px(mapped: Tensor, batch: Batch, reach_px: float) -> Array:
    misfit = partial(_compute_loss, mapped, batch)
    steps = np.linspace(-reach_px, reach_px, 5)
    start = min((np.array([across, down]) for across in steps for down in steps), key=misfit)
    simplex = start + reach_px / 4 * np.array([[0, 0], [1, 0], [0, 1]])
    settings = {"initial_simplex": simplex, "xatol": 0.3, "fatol": np.inf}
    return np.asarray(minimize(misfit, start, method="Nelder-Mead", options=settings).x)
