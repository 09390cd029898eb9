"""Show crops as other flights might: in another light, through other water, from higher up."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

# The most that each changes, as a natural logarithm.
_GAMMA, _EXPOSURE, _CAST, _SATURATION = 0.25, 0.5, 0.16, 0.25
_HAZE, _COLOURED_HAZE = 0.04, 0.02
_COARSER_SHARE, _COARSER_BY = 0.25, (1.2, 2.4)


def as_other_flights(pixels: Tensor, rng: np.random.Generator) -> Tensor:
    """Vary each of [N, bands, H, W] crops. Bands past the third may be heights, and stay."""
    colours = pixels[:, :3]

    def random(most: float, bands: int = 1) -> Tensor:
        return pixels.new_tensor(rng.uniform(-most, most, (len(pixels), bands, 1, 1)))

    gain = (random(_EXPOSURE) + random(_CAST, colours.shape[1])).exp()
    colours = (colours.contiguous().clamp(min=1e-3).log() * random(_GAMMA).exp()).exp() * gain
    colours = colours.mean(dim=1, keepdim=True).lerp(colours, random(_SATURATION).exp())
    colours += random(_HAZE) + random(_COLOURED_HAZE, colours.shape[1])
    side = pixels.shape[-1]
    for index in np.flatnonzero(rng.random(len(pixels)) < _COARSER_SHARE):
        coarser = functional.adaptive_avg_pool2d(
            colours[index], round(side / rng.uniform(*_COARSER_BY))
        )
        colours[index] = functional.interpolate(coarser[None], side, mode="bilinear")[0]
    varied = torch.cat([colours.clamp_(0, 1), pixels[:, 3:]], dim=1)
    return varied.contiguous(memory_format=torch.channels_last)
