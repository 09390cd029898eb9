"""Tiny U-Net and its standard baseline, which no library of networks has in this plain form."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..training.folding import ChannelGroup, Foldable, SignedCap

WIDTHS = {"tiny-unet": (32, 64, 128, 256), "unet": (64, 128, 256, 512, 1024)}


class UNet(Foldable):
    """Gives logits at full resolution."""

    class_layer = "head"

    def __init__(self, name: str, bands: int, classes: int, scales_each_tile: bool) -> None:
        super().__init__()
        widths = WIDTHS[name]
        self.scales_each_tile = scales_each_tile
        self.encoder = nn.ModuleList(_block(*pair) for pair in pairwise((bands, *widths)))
        steps_up = list(pairwise(widths[::-1]))
        self.up = nn.ModuleList(
            nn.Sequential(nn.ConvTranspose2d(*pair, 2, stride=2), SignedCap()) for pair in steps_up
        )
        self.decoder = nn.ModuleList(_block(*pair) for pair in steps_up)
        self.head = nn.Conv2d(widths[0], classes, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        features = (_min_max_scaled(pixels) if self.scales_each_tile else pixels).clamp(0, 1)
        skips: list[Tensor] = []
        for block in self.encoder:
            features = block(functional.max_pool2d(features, 2) if skips else features)
            skips.append(features)
        for up, block, skip in zip(self.up, self.decoder, skips[-2::-1], strict=True):
            features = block(torch.cat([skip, up(features)], dim=1))
        logits: Tensor = self.head(features)
        return logits

    def channel_groups(self) -> Iterator[ChannelGroup]:
        """Yield each set of channels that can be rescaled with no change to the result."""
        encoder: Any = list(self.encoder)
        decoder: Any = list(self.decoder)
        ups: Any = list(self.up)
        for block in (*encoder, *decoder):
            yield ChannelGroup([block[0]], [block[3]])
        for (block, deeper), across in zip(pairwise(encoder), decoder[::-1], strict=True):
            yield ChannelGroup([block[3]], [deeper[0], across[0]])
        readers = [*(up[0] for up in ups), self.head]
        for block, reader in zip((encoder[-1], *decoder), readers, strict=True):
            yield ChannelGroup([block[3]], [reader])


def _block(inputs: int, outputs: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for channels in (inputs, outputs):
        convolution = nn.Conv2d(channels, outputs, 3, padding=1, bias=False)
        layers += [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)


def _min_max_scaled(pixels: Tensor) -> Tensor:
    """Stretch each tile's colours together. Further bands have other units, and are left alone."""
    colours = pixels[:, :3]
    low, high = colours.amin(dim=(1, 2, 3), keepdim=True), colours.amax(dim=(1, 2, 3), keepdim=True)
    scaled = (colours - low) * (1 / (high - low + 1e-6))
    return torch.cat([scaled, pixels[:, 3:]], dim=1) if pixels.shape[1] > 3 else scaled
