"""Segmentation networks from other tools: Deepness's, and plain ONNX files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.classes import Legend, name_key, unnamed
from ...core.raster.imagery import as_unit
from ...errors import UserError
from ...progress import Progress
from ..card import MAX_SIDE_PX, ModelCard, WindowLayout
from ..deepness import Described, described
from .sessions import RUNTIME_ERRORS, Graph

_MOST_BANDS, _MOST_BATCH = 16, 64
_USUAL_SIDE_PX, _USUAL_OVERLAP_PERCENT = 512, 15
_RGB = ["red", "green", "blue"]


@dataclass(frozen=True)
class ForeignSettings:
    """What the user says of a model, which overrules its metadata. None leaves it to that."""

    class_names: str | None
    model_resolution_m: float | None
    model_tile_px: int | None
    input_mean: str | None
    input_std: str | None
    model_output: str


@dataclass(frozen=True)
class _Card(ModelCard):
    layout: WindowLayout | None = None

    @property
    def windows(self) -> WindowLayout | None:
        return self.layout


class Foreign:
    """Fits a graph to our contract. What no one has stated is found by running it once."""

    def __init__(self, graph: Graph, name: str, settings: ForeignSettings, told: Progress) -> None:
        self._name = name
        facts = described(graph.session.get_modelmeta().custom_metadata_map, name)
        if not (facts.is_deepness or facts.names or settings.class_names):
            raise UserError(
                f"{name} is not a HabiTrace model, and has no Deepness metadata. Give its "
                "CLASS_NAMES, and if you know them MODEL_RESOLUTION_M, INPUT_MEAN and INPUT_STD."
            )
        bands = self._read_input(graph, settings.model_tile_px or facts.tile_px)
        self._mean = _per_band(settings.input_mean, facts.mean or [0], bands, "INPUT_MEAN")
        self._std = _per_band(settings.input_std, facts.std or [1], bands, "INPUT_STD")
        if not (self._std > 0).all():
            raise UserError("INPUT_STD must be above 0.")
        names = _split_names(settings.class_names) or facts.names
        # Set if the graph gives class indices, whose scores cannot be recovered.
        self._index_count = 0
        if re.fullmatch(r"tensor\((u?int\d+|bool)\)", graph.session.get_outputs()[0].type):
            self._index_count = self._count_classes(names)
            told.warn(f"{name} gives class indices and no scores, so confidence is not meaningful.")
        sample = self._probe(graph, bands)
        is_unit = sample.min() >= 0 and sample.max() <= 1.001
        stated = settings.model_output
        self._are_logits = stated == "logits" or (stated == "auto" and not is_unit)
        stride, self._rim_px = self._geometry(sample.shape[-1])
        legend = self._legend(sample.shape[1], names)
        limit = min(max(facts.threshold or 0.5, 0.001), 0.999)
        self.card: ModelCard = _Card(
            classes=legend,
            bands=_RGB if bands == 3 else [f"band {number + 1}" for number in range(bands)],
            scaling={"data_type": "uint8", "full_scale": 255},
            resolution_m=settings.model_resolution_m or facts.resolution_m,
            margin_px=self._side,
            output_stride=stride,
            size_multiple=stride,
            thresholds=dict(zip(legend.names, (1 - limit, limit), strict=True))
            if sample.shape[1] == 1
            else {},
            window_px=self._side,
            layout=self._layout(stride, facts),
        )
        told.info(
            f"{name} takes {self._side} px tiles, as (value from 0 to 1 − {self._mean.ravel()}) / "
            f"{self._std.ravel()}. It gives {'logits' if self._are_logits else 'probabilities'} "
            + (
                f"for their middle {sample.shape[-1]} px."
                if self._rim_px
                else f"every {stride} px."
            )
        )

    def feed(self, pixels: Array) -> Array:
        """Turn a window's pixels into the graph's input."""
        scaled = (as_unit(pixels) - self._mean) / self._std
        scaled = scaled.transpose(1, 2, 0) if self._bands_last else scaled
        return np.ascontiguousarray(np.broadcast_to(scaled, self.input_shape))

    def finish(self, output: Array) -> Array:
        """Turn its first output into probabilities over the whole window."""
        found = self._planes(output)
        if self._are_logits:
            found = np.concatenate([np.zeros_like(found), found]) if len(found) == 1 else found
            found = np.exp(found - found.max(axis=0))
            found /= found.sum(axis=0)
        elif not (found.min() >= -0.01 and found.max() <= 1.01):
            raise UserError(f"{self._name} gives values outside 0 to 1. Set MODEL_OUTPUT=logits.")
        elif len(found) == 1:
            found = np.concatenate([1 - found, found])
        return np.pad(found.clip(0, 1), [(0, 0), *[(self._rim_px, self._rim_px)] * 2])

    def _read_input(self, graph: Graph, stated_px: int | None) -> int:
        inputs = graph.session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type != "tensor(float)":
            raise UserError(f"{self._name} must take one float32 batch of images, and no more.")
        batch, *axes = (own if isinstance(own, int) and own > 0 else 0 for own in inputs[0].shape)
        self._bands_last = 0 < axes[2] <= _MOST_BANDS and not 0 < axes[0] <= _MOST_BANDS
        bands = axes.pop(2 if self._bands_last else 0) or len(_RGB)
        self._side = max(axes) or stated_px or _USUAL_SIDE_PX
        if {*axes} - {0, self._side} or self._side > MAX_SIDE_PX or batch > _MOST_BATCH:
            raise UserError(
                f"{self._name} takes {inputs[0].shape}. Its tiles must be square, of up to "
                f"{MAX_SIDE_PX} px, in batches of up to {_MOST_BATCH}."
            )
        sides = [self._side] * 2
        self.input_shape = [batch or 1, *([*sides, bands] if self._bands_last else [bands, *sides])]
        return bands

    def _probe(self, graph: Graph, bands: int) -> Array:
        """Return the outputs for blotches of strong colour, and for their negative."""
        blotches = np.random.default_rng(0).integers(0, 2, (bands, 16, 16), np.uint8) * 255
        at = np.arange(self._side) * 16 // self._side
        pixels = blotches[:, at][:, :, at]
        try:
            return np.stack([self._planes(graph([self.feed(own)])[0]) for own in (pixels, ~pixels)])
        except RUNTIME_ERRORS as error:
            raise UserError(
                f"{self._name} cannot run on a tile of {self._side} px. "
                f"Give the size that it was made for, as MODEL_TILE_PX.\n{error}"
            ) from error

    def _planes(self, output: Any) -> Array:
        found = np.asarray(output)
        found = found[:, None] if found.ndim == 3 else found
        if found.ndim == 4 and found.shape[2] != found.shape[3]:
            found = found.transpose(0, 3, 1, 2)
        if self._index_count and found.ndim == 4 and found.shape[1] == 1:
            found = self._encode_one_hot(found)
        if found.ndim != 4 or found.dtype.kind != "f" or found.shape[2] != found.shape[3]:
            raise UserError(
                f"{self._name} gives {found.dtype} of shape {list(np.shape(output))}, "
                "and not a score for each class and pixel."
            )
        return found[0].astype(np.float32, copy=False)

    def _count_classes(self, names: list[str] | None) -> int:
        if not names:
            raise UserError(f"{self._name} gives class indices. List its classes as CLASS_NAMES.")
        return len(names)

    def _encode_one_hot(self, indices: Array) -> Array:
        """Convert (N, 1, H, W) class indices to a plane per class. One name means 1 against 0."""
        class_indices = np.arange(self._index_count) + (self._index_count == 1)
        if indices.min() < 0 or indices.max() > class_indices[-1]:
            raise UserError(
                f"{self._name} gives class indices from {indices.min():.0f} to "
                f"{indices.max():.0f}, but {self._index_count} classes are named. "
                "List them all as CLASS_NAMES."
            )
        return np.asarray(indices == class_indices[:, None, None], np.float32)

    def _geometry(self, cells: int) -> tuple[int, int]:
        """Return the stride, and the rim that is left out. A network does one or the other."""
        if self._side % cells == 0:
            return self._side // cells, 0
        if not self._side / 2 < cells < self._side or (self._side - cells) % 2:
            raise UserError(
                f"{self._name} turns {self._side} px into {cells}, which is neither a whole "
                "fraction of the tile nor its middle."
            )
        return 1, (self._side - cells) // 2

    def _layout(self, stride: int, facts: Described) -> WindowLayout:
        percent = _USUAL_OVERLAP_PERCENT if facts.overlap_percent is None else facts.overlap_percent
        step = min(self._side * (1 - min(max(percent, 0), 75) / 100), self._side - 2 * self._rim_px)
        return WindowLayout(self._side, max(int(step // stride), 1) * stride, self._rim_px, True)

    def _legend(self, channels: int, names: list[str] | None) -> Legend:
        names = names or [unnamed(number + 1) for number in range(max(channels, 2))]
        names = ["Background", *names] if channels == len(names) == 1 else names
        if len(names) != max(channels, 2):
            raise UserError(
                f"{self._name} gives {channels} classes, but {len(names)} are named. "
                "List them all, in its order, as CLASS_NAMES."
            )
        if len(set(map(name_key, names)) - {""}) < len(names):
            raise UserError("Each class needs a name of its own. List them as CLASS_NAMES.")
        legend = Legend.of(dict(enumerate(names, 1)))
        legend.require_byte_ids()
        return legend


def _split_names(text: str | None) -> list[str]:
    return [name.strip() for name in re.split("[,;]", text)] if text else []


def _per_band(text: str | None, stored: Sequence[float], bands: int, parameter: str) -> Array:
    try:
        cells = re.split(r"[\s,;]+", text.strip("[]() ")) if text else stored
        values = np.broadcast_to(np.array(cells, np.float32), bands)
    except ValueError:
        values = np.array([np.nan])
    if not np.isfinite(values).all():
        raise UserError(
            f"{parameter} needs one number, or one for each of the model's {bands} bands, "
            f"with decimal points. It has {text or list(stored)}."
        )
    return values.reshape(-1, 1, 1)
