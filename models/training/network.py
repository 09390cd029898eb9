"""The default student: the start of a pretrained ResNet-18, under a light feature pyramid.

The trunk is spelt out here because timm would bring in torchvision, whose build must
match torch's exactly. Its parameter names are timm's, so the weights load as they are.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from .folding import ChannelGroup, Foldable, SignedCap
from .segmenter import INPUT_MEAN, INPUT_STD, for_bands

_PYRAMID_CHANNELS = 48
# The layers that have no pretrained values.
_NEW = ("lateral.", "head.")


class Block(nn.Module):
    """ResNet's basic residual block."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.act1 = nn.ReLU(inplace=True)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.act2 = nn.ReLU(inplace=True)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(outputs))

    def forward(self, features: Tensor) -> Tensor:
        inner = self.act1(self.bn1(self.conv1(features)))
        return self.act2(self.bn2(self.conv2(inner)) + self.downsample(features))


class Student(Foldable):
    """Maps [N, bands, H, W] pixels in 0..1 to class logits at a quarter of the resolution."""

    class_layer = "head.3"
    keeps_statistics = False

    def __init__(self, bands: int, classes: int) -> None:
        super().__init__()
        self.scaling: nn.Module = _Scaling()
        self.conv1 = nn.Conv2d(bands, 64, 7, 2, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.act1 = nn.ReLU(inplace=True)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128, 2), Block(128, 128))
        # A second block here costs time and margin, and did not make better maps.
        self.layer3 = nn.Sequential(Block(128, 256, 2))
        self.lateral = nn.ModuleList(nn.Conv2d(n, _PYRAMID_CHANNELS, 1) for n in (64, 128, 256))
        self.head_cap = SignedCap()
        self.head = nn.Sequential(
            nn.Conv2d(_PYRAMID_CHANNELS, _PYRAMID_CHANNELS, 3, padding=1, bias=False),
            nn.BatchNorm2d(_PYRAMID_CHANNELS),
            nn.ReLU(inplace=True),
            nn.Conv2d(_PYRAMID_CHANNELS, classes, 1),
        )

    def forward(self, pixels: Tensor) -> Tensor:
        stem = self.act1(self.bn1(self.conv1(self.scaling(pixels))))
        fine = self.layer1(functional.max_pool2d(stem, 3, 2, 1))
        middle = self.layer2(fine)
        merged = self.lateral[2](self.layer3(middle))
        for lateral, features in ((self.lateral[1], middle), (self.lateral[0], fine)):
            doubled = functional.interpolate(merged, scale_factor=2.0, mode="bilinear")
            merged = lateral(features) + doubled
        logits: Tensor = self.head(self.head_cap(merged))
        return logits

    def train(self, mode: bool = True) -> Self:
        """Set the mode. If it `keeps_statistics`, batch normalisation stays as it is in use."""
        super().train(mode)
        for layer in self.modules():
            if self.keeps_statistics and isinstance(layer, nn.BatchNorm2d):
                layer.eval()
        return self

    def load_pretrained(self, path: Path) -> None:
        """Take the trunk's weights from ResNet-18, adapted to the number of bands."""
        weights = load_file(path)
        weights["conv1.weight"] = for_bands(weights["conv1.weight"], self.conv1.in_channels)
        own = self.state_dict()
        self.load_state_dict({k: own[k] if k.startswith(_NEW) else weights[k] for k in own})

    def absorb_scaling(self) -> None:
        """Move the scaling of the input into the first convolution."""
        first: Any = self.conv1
        first.weight /= INPUT_STD
        first.bias -= INPUT_MEAN * first.weight.sum(dim=(1, 2, 3))
        first.padding, self.scaling = (3, 3), nn.Identity()

    def channel_groups(self) -> Iterator[ChannelGroup]:
        """Yield each set of channels that can be rescaled with no change to the result."""
        makers, users = [self.conv1], []
        stages: Any = (self.layer1, self.layer2, self.layer3)
        for stage, lateral in zip(stages, self.lateral, strict=True):
            for block in stage:
                yield ChannelGroup([block.conv1], [block.conv2])
                users.append(block.conv1)
                if len(block.downsample):
                    yield ChannelGroup(makers, [*users, block.downsample[0]])
                    makers, users = [block.downsample[0]], []
                makers.append(block.conv2)
            users.append(lateral)
        yield ChannelGroup(makers, users)
        yield ChannelGroup(list(self.lateral), [self.head[0]])
        yield ChannelGroup([self.head[0]], [self.head[3]])

    def learners(self) -> tuple[list[nn.Parameter], list[nn.Parameter]]:
        """Return the pretrained parameters to train, and the new ones.

        The first layer is frozen where it fits the bands, which makes a step quicker.
        """
        for layer in (self.conv1, self.bn1):
            layer.requires_grad_(self.conv1.in_channels != 3)
        named = [(name, own) for name, own in self.named_parameters() if own.requires_grad]
        pretrained = [own for name, own in named if not name.startswith(_NEW)]
        return pretrained, [own for name, own in named if name.startswith(_NEW)]


class _Scaling(nn.Module):
    """Pads before it scales, so that export can fold both into the first convolution."""

    def forward(self, pixels: Tensor) -> Tensor:
        return (functional.pad(pixels, (3, 3, 3, 3)) - INPUT_MEAN) / INPUT_STD
