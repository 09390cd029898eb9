"""Backbone features of image windows, cached on disk by the content of each window."""

import hashlib
import uuid
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from threading import Lock

import numpy as np
import safetensors.numpy
from onnx import TensorProto
from safetensors import SafetensorError

from ...core.arrays import Array
from ...core.classification.cache import CACHE_SUFFIX, trim_cache
from ...core.classification.pictures import digest, fingerprint
from ...core.raster.imagery import as_unit
from ...progress import Progress
from ..export.graph_builder import GraphBuilder
from ..inference.sessions import Graph
from .backbones import BackbonePaths
from .layers import BACKBONE_LEVELS, WINDOW_PX, add_backbones

_WRITES_PER_TRIM = 100


class FeatureExtractor:
    """Any thread may call it. The backbones load only when a window is not in the cache."""

    def __init__(self, paths: BackbonePaths, cache_directory: Path, progress: Progress) -> None:
        self.paths, self._progress = paths, progress
        identity = f"{list(map(fingerprint, paths))} {BACKBONE_LEVELS} {WINDOW_PX}"
        self._directory = cache_directory / digest(identity)
        self._write_counter, self._loading = count(), Lock()

    def extract(self, pixels: Array) -> Sequence[Array]:
        """Return a float16 map per `BACKBONE_LEVELS` for a (bands, rows, cols) window."""
        colours = np.ascontiguousarray(pixels[np.arange(3) % len(pixels)])
        path = self._directory / f"{hashlib.sha256(colours.data).hexdigest()[:32]}{CACHE_SUFFIX}"
        with suppress(OSError, SafetensorError):  # A missing or truncated entry is recomputed.
            stored = safetensors.numpy.load(path.read_bytes())
            path.touch()
            return [stored[str(index)] for index in range(len(BACKBONE_LEVELS))]
        with self._loading:
            graph = self._graph
        maps = graph([as_unit(colours)[None]])
        self._store(path, maps)
        return maps

    @cached_property
    def _graph(self) -> Graph:
        graph = GraphBuilder()
        pixels = graph.add_input("pixels", [1, 3, WINDOW_PX, WINDOW_PX])
        maps = add_backbones(graph, pixels, 3, self.paths)
        outputs = {f"level_{index}": name for index, name in enumerate(maps)}
        content = graph.serialize(outputs, data_type=TensorProto.FLOAT16)
        return Graph(self.paths.transformer, content, self._progress)

    def _store(self, path: Path, maps: Sequence[Array]) -> None:
        # With the cache's suffix, a file that a killed run leaves is trimmed like any other.
        draft = path.with_stem(uuid.uuid4().hex)
        try:
            self._directory.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(safetensors.numpy.save({str(i): m for i, m in enumerate(maps)}))
            draft.replace(path)
            if next(self._write_counter) % _WRITES_PER_TRIM == 0:
                trim_cache(self._directory.parent)
        except OSError as error:
            self._progress.warn(f"Features cannot be cached ({error.strerror}), which is slower.")
            with suppress(OSError):
                draft.unlink()
