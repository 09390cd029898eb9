"""A model's file, opened in float32."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Protocol

from ...core.arrays import Array
from ...core.raster.imagery import as_unit
from ...errors import UserError
from ...progress import Progress
from ..card import METADATA_KEY, ModelCard
from .foreign import Foreign, ForeignSettings
from .onnx_file import MAX_MODEL_BYTES as MAX_MODEL_BYTES
from .onnx_file import read_onnx
from .sessions import Graph


class Runtime(Protocol):
    """A way to run a model. Any thread may call it."""

    description: str
    tile_px: int  # The side of the largest square tile that keeps memory in bounds.

    def __call__(self, pixels: Array) -> Array:
        """Turn a picture's (bands, H, W) pixels into (classes, rows, cols) probabilities."""


class ModelFile:
    """A graph and its card. It runs in float32, on a GPU if there is one."""

    def __init__(self, source: str | Path, told: Progress | None = None) -> None:
        path = Path(source)
        self.onnx_bytes = read_onnx(path)
        self.graph = Graph(path, self.onnx_bytes, told)
        self.card = self._card(path.name)

    def _card(self, file_name: str) -> ModelCard:
        metadata = self.graph.session.get_modelmeta().custom_metadata_map
        if METADATA_KEY not in metadata:
            raise UserError(
                f"{file_name} is not a HabiTrace model. Use one that train or trainclassifier made."
            )
        card = ModelCard.from_json(metadata[METADATA_KEY], file_name)
        outputs, named = self.graph.session.get_outputs()[0].shape[1], len(card.classes)
        if outputs != named:
            raise UserError(f"{file_name} gives {outputs} classes but names {named}.")
        return card

    @cached_property
    def identity(self) -> str:
        """Text that changes with the file's content, wherever it lies."""
        return hashlib.sha256(self.onnx_bytes).hexdigest()


class Model(ModelFile):
    """A segmentation network, or a forest. Given `settings`, it may be another tool's."""

    tile_px = 1536

    def __init__(
        self,
        source: str | Path,
        told: Progress | None = None,
        settings: ForeignSettings | None = None,
    ) -> None:
        self._settings, self._told = settings, told or Progress()
        self.foreign: Foreign | None = None
        super().__init__(source, told)
        if self.card.view is not None:
            raise UserError(
                f"{Path(source).name} classifies whole pictures. Use it in pseudolabel, "
                "classifytiles or classifyphotos."
            )
        self.on_gpu, self.description = self.graph.on_gpu, self.graph.description

    def __call__(self, pixels: Array) -> Array:
        return self.finish(self.graph([self.feed(pixels)])[0])

    def feed(self, pixels: Array) -> Array:
        """Turn a picture's pixels into the graph's input."""
        return self.foreign.feed(pixels) if self.foreign else as_unit(pixels)[None]

    def finish(self, output: Array) -> Array:
        """Turn the graph's first output into (classes, rows, cols) probabilities."""
        return self.foreign.finish(output) if self.foreign else output[0]

    @cached_property
    def identity(self) -> str:
        """Text that changes with the file's content, and with what the user says of it."""
        return super().identity + (f" {self._settings}" if self.foreign else "")

    def _card(self, file_name: str) -> ModelCard:
        metadata = self.graph.session.get_modelmeta().custom_metadata_map
        if self._settings is None or METADATA_KEY in metadata:
            return super()._card(file_name)
        self.foreign = Foreign(self.graph, file_name, self._settings, self._told)
        return self.foreign.card
