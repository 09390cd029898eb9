"""The guide: a light head on frozen DINOv2 features, which learns from the evidence too.

Its borders are blurred, but it recognises habitats better than the student does on ground that
looks different from the labelled part. So its map lets the student learn there as well.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.arrays import Array
from ...core.classification.view import PATCH_PX
from ...core.geo.grid import Window
from ...core.labels.crop import Crop, Turn
from ...core.labels.hints import Block
from ...core.labels.sampling import CropSource
from ...core.raster.imagery import as_bytes
from ...progress import Progress
from ..classifier.runtime import Network
from .hardware import Hardware
from .losses import student_loss
from .schedule import VOTES_FROM, rate_factor
from .segmenter import INPUT_MEAN, INPUT_STD

# The outer part of a window is only context.
_MARGIN_SHARE = 1 / 16
_WINDOWS_PER_STEP, _MOST_WINDOWS = 0.3, 400
_BATCH_SIZE, _RATE, _MOST_STEPS = 6, 3e-3, 400
_SIDE_TOKENS = 32
_TRIES_PER_WINDOW = 20


class _Head(nn.Module):
    """Joins the tokens with a glance at the pixels, at the student's output stride."""

    def __init__(self, width: int, bands: int, classes: int) -> None:
        super().__init__()
        self.tokens = nn.Sequential(
            nn.Dropout2d(0.1), *_layer(width, 64, 1), nn.Conv2d(64, 32, 3, padding=1)
        )
        self.pixels = nn.Sequential(
            *_layer(bands, 16, 3, 2), *_layer(16, 32, 3, 2), nn.Conv2d(32, 32, 1)
        )
        self.classes = nn.Sequential(
            nn.BatchNorm2d(32), nn.ReLU(), *_layer(32, 32, 3), nn.Conv2d(32, classes, 1)
        )

    def forward(self, pixels: Tensor, tokens: Tensor) -> Tensor:
        fine = self.pixels((pixels - INPUT_MEAN) / INPUT_STD)
        coarse = functional.interpolate(self.tokens(tokens), fine.shape[2:], mode="bilinear")
        return self.classes(fine + coarse)


class Guide:
    """Looks at a number of windows that follows the length of the student's training."""

    def __init__(
        self, crops: CropSource, backbone: Network, hardware: Hardware, steps: int
    ) -> None:
        self._crops, self._backbone, self._hardware = crops, backbone, hardware
        self._steps = min(steps, _MOST_STEPS)
        self._wanted = min(round(_WINDOWS_PER_STEP * steps), _MOST_WINDOWS)
        self._margin = round(_MARGIN_SHARE * crops.side_px / crops.stride)
        self._block_px = crops.side_px - 2 * self._margin * crops.stride
        self._known_tokens: list[Array] = []
        self._known_blocks: list[Block] = []
        self._inner = np.s_[:, self._margin : -self._margin, self._margin : -self._margin]

    def hints(self, student: nn.Module, progress: Progress) -> dict[Block, Array]:
        """Train anew, and return the class probabilities of each block that was looked at.

        Once the student has had hints, it gives the guide its own in return.
        """
        windows = self._known_windows()
        crops = list(windows.values())
        if not self._known_tokens:
            self._known_tokens = self._tokens(crops, progress.stage(0, 0.65))
            progress = progress.stage(0.65, 1)
        if self._crops.hints:
            student.eval()
            crops = [
                crop._replace(hints=self._opinion(student, crop) * crop.hints.any(axis=0))
                for crop in crops
            ]
            student.train()
        examples = list(zip(crops, self._known_tokens, strict=True))
        head = self._train(examples, progress).eval()
        return {
            block: self._opinion(self._seeing(head, [tokens]), crop)[self._inner].astype(np.float16)
            for block, (crop, tokens) in zip(windows, examples, strict=True)
        }

    def opinions_of(self, student: nn.Module) -> dict[Block, Array]:
        """Return a student's class probabilities for the same blocks."""
        self._hardware.take(student.eval())
        windows = self._known_windows().items()
        return {block: self._opinion(student, crop)[self._inner] for block, crop in windows}

    def _known_windows(self) -> dict[Block, Crop]:
        """Read the same blocks each time. A resumed run's hints say which those were."""
        earlier = self._crops.hints
        blocks = self._known_blocks or (list(earlier.blocks) if earlier else self._blocks())
        windows = dict(self._windows(blocks))
        self._known_blocks = list(windows)
        return windows

    @torch.no_grad()
    def _opinion(self, network: Callable[[Tensor], Tensor], crop: Crop) -> Array:
        logits = self._hardware.logits(network, self._hardware.batch([crop]))
        return np.asarray(logits[0].softmax(dim=0).cpu().numpy() * crop.valid)

    def _windows(self, blocks: list[Block]) -> Iterator[tuple[Block, Crop]]:
        found, side = 0, self._block_px
        for site, col, row in blocks[: _TRIES_PER_WINDOW * self._wanted]:
            window = Window(col * side, row * side, side, side).grown(
                self._margin * self._crops.stride
            )
            if found < self._wanted and (crop := self._crops.read(site, window)).valid.any():
                found += 1
                yield (site, col, row), crop

    def _blocks(self) -> list[Block]:
        """List surveyed blocks for half of the windows, then the rest in random squares of 4."""
        crops, surveyed = self._crops, dict[Block, None]()
        for _ in range(_TRIES_PER_WINDOW * self._wanted):
            site, window = crops.place()
            col, row = (max(n + crops.side_px // 2, 0) // self._block_px for n in window[:2])
            surveyed[site, col, row] = None
            if 2 * len(surveyed) >= self._wanted:
                break
        squares = [
            (site, square)
            for site, grid in enumerate(crops.grids)
            for square in Window(
                0, 0, *(math.ceil(n / self._block_px) for n in (grid.width, grid.height))
            ).tiles(2)
        ]
        shuffled = (squares[index] for index in crops.rng.permutation(len(squares)))
        others = ((site, one.col, one.row) for site, square in shuffled for one in square.tiles(1))
        return list(surveyed | dict.fromkeys(others))

    def _tokens(self, crops: list[Crop], progress: Progress) -> list[Array]:
        def enlarged(crop: Crop) -> Array:
            colours = torch.from_numpy(crop.pixels[None, :3])
            larger = functional.interpolate(colours, _SIDE_TOKENS * PATCH_PX, mode="bicubic")
            return as_bytes(larger[0].clamp(0, 1).numpy())

        pictures = ((None, enlarged(crop)) for crop in progress.track(crops))
        return [
            own[1:].astype(np.float16).reshape(_SIDE_TOKENS, _SIDE_TOKENS, -1).transpose(2, 0, 1)
            for _, (batch, *_) in self._backbone.outputs(pictures, Progress())
            for own in batch
        ]

    def _train(self, examples: list[tuple[Crop, Array]], progress: Progress) -> _Head:
        rng, hardware = self._crops.rng, self._hardware
        head = _Head(len(examples[0][1]), self._crops.bands, len(self._crops.legend))
        hardware.take(head)
        optimiser = torch.optim.AdamW(head.parameters(), fused=True)
        chances = _chances([crop for crop, _ in examples])
        for step in progress.track(range(1, self._steps + 1)):
            rows = rng.choice(len(examples), _BATCH_SIZE, p=chances)
            drawn = [(examples[row], Turn.random(rng)) for row in rows]
            batch = hardware.batch([crop.turned(turn) for (crop, _), turn in drawn])
            network = self._seeing(head, [turn.apply(tokens) for (_, tokens), turn in drawn])
            loss = student_loss(
                hardware.logits(network, batch), batch, step > VOTES_FROM * self._steps
            )
            optimiser.param_groups[0]["lr"] = _RATE * rate_factor(step, self._steps)
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
        return head

    def _seeing(self, head: _Head, tokens: list[Array]) -> Callable[[Tensor], Tensor]:
        """Return the head as a function of the pixels that these tokens were made from."""
        planes = torch.from_numpy(np.stack([own.transpose(1, 2, 0) for own in tokens]))
        planes = planes.to(self._hardware.device, torch.float32).permute(0, 3, 1, 2)
        return lambda pixels: head(pixels, planes)


def _chances(crops: list[Crop]) -> Array:
    """Draw half of the windows by their evidence, and half for a class picked at random."""
    cells = np.zeros((len(crops), len(crops[0].prior)))
    for counts, crop in zip(cells, crops, strict=True):
        np.add.at(counts, crop.labels[crop.weights > 0], 1)
        for opinion in (crop.prior, crop.hints):
            np.add.at(counts, opinion.argmax(axis=0)[opinion.any(axis=0)], 1)
    by_class = (cells / np.maximum(cells.sum(axis=0), 1)).sum(axis=1)
    return (cells.sum(axis=1) / cells.sum() + by_class / by_class.sum()) / 2


def _layer(inputs: int, outputs: int, side: int, stride: int = 1) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False)
    return [convolution, nn.BatchNorm2d(outputs), nn.ReLU()]
