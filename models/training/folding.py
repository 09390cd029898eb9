"""Reshape a trained network into a near equivalent that survives 8-bit arithmetic.

The result is still a float32 network. But batch normalisation is folded away, the
channels of each activation share one capped range, and the weights sit on an 8-bit
grid, so that an int8 copy gives almost the same map.
"""

import copy
import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from ..inference.weight_grid import on_grid
from .segmenter import Segmenter

# 1 would even out the activations fully, and move all their imbalance into the weights.
_EQUALISING_POWER = 0.5
_MAX_GAIN = 8.0
# The rare values above the cap would otherwise take up half of the 256 levels.
_CAPPED_SHARE = 1e-4
_CONVOLUTIONS = (nn.Conv2d, nn.ConvTranspose2d)


class SignedCap(nn.Identity):
    """Marks a convolution's input that no ReLU gives. Export puts a limit here."""


class ChannelGroup(NamedTuple):
    """The convolutions that write a set of channels, and those that read it first of all."""

    makers: list[Any]
    users: list[Any]


class Foldable(Segmenter):
    """A network of convolutions and ReLUs."""

    def channel_groups(self) -> Iterator[ChannelGroup]:
        """Yield each set of channels that can be rescaled with no change to the result."""
        raise NotImplementedError

    def absorb_scaling(self) -> None:
        """Move any fixed scaling of the input into the first convolution."""

    @torch.no_grad()
    def exportable(self, sample: Tensor) -> nn.Module:
        """Return a folded copy. `sample` is a batch of typical pixels."""
        folded = copy.deepcopy(self).eval()
        _fold_normalisation(folded)
        folded.absorb_scaling()
        _equalise(folded, sample)
        _cap_activations(folded, sample)
        for layer in folded.modules():
            if isinstance(layer, _CONVOLUTIONS):
                weight = _by_output(layer)
                weight.copy_(torch.from_numpy(on_grid(weight.detach().cpu().numpy())))
        return folded


def _by_output(layer: Any) -> Tensor:
    """Return a view of the weights as (outputs, inputs, rows, cols)."""
    return layer.weight.transpose(0, 1) if isinstance(layer, nn.ConvTranspose2d) else layer.weight


def _fold_normalisation(network: Foldable) -> None:
    for module in list(network.modules()):
        children = list(module.named_children())
        for (name, layer), (next_name, following) in pairwise(children):
            if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
                setattr(module, name, fuse_conv_bn_eval(layer, following))
                setattr(module, next_name, nn.Identity())


def _equalise(network: Foldable, sample: Tensor) -> None:
    """Amplify quiet channels where they are made, and turn them down where they are used."""
    peaks = _measure_inputs(network, _CONVOLUTIONS, sample, lambda x: x.abs().amax(dim=(0, 2, 3)))
    for makers, users in network.channel_groups():
        count = makers[0].out_channels
        seen = torch.stack([peaks[user][:count] for user in users])
        share = seen / seen.amax(dim=1, keepdim=True).clamp(min=1e-12)
        gain = share.amax(dim=0).pow(-_EQUALISING_POWER).clamp(max=_MAX_GAIN)
        for maker in makers:
            maker.weight *= gain[:, None, None, None]
            maker.bias *= gain
        for user in users:
            _by_output(user)[:, :count] /= gain[None, :, None, None]


def _cap_activations(network: Foldable, sample: Tensor) -> None:
    def cap(values: Tensor) -> Tensor:
        values = values[..., ::2, ::2].flatten()
        return values.topk(math.ceil(_CAPPED_SHARE * len(values))).values[-1].clamp(min=1e-3)

    caps = _measure_inputs(network, (nn.ReLU,), sample, cap)
    signed = _measure_inputs(network, (SignedCap,), sample, lambda x: x.abs().max())
    for module in list(network.modules()):
        for name, layer in list(module.named_children()):
            if layer in caps:
                setattr(module, name, nn.Hardtanh(0, caps[layer].item()))
            elif layer in signed:
                setattr(module, name, nn.Hardtanh(-signed[layer].item(), signed[layer].item()))


def _measure_inputs(
    network: Foldable,
    kinds: tuple[type[nn.Module], ...],
    sample: Tensor,
    measure: Callable[[Tensor], Tensor],
) -> dict[nn.Module, Tensor]:
    """Run the sample, and measure what goes into each layer of some kinds."""
    measured: dict[nn.Module, Tensor] = {}

    def record(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        measured[layer] = measure(inputs[0])

    layers = [layer for layer in network.modules() if isinstance(layer, kinds)]
    hooks = [layer.register_forward_pre_hook(record) for layer in layers]
    network(sample)
    for hook in hooks:
        hook.remove()
    return measured
