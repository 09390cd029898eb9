"""Run an exported SAM."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from ...core.arrays import Array
from ...core.outlining.chips import CHIP_PX
from ...core.outlining.outliner import BOTTOM_RIGHT, PADDING
from ...core.parallel import in_order
from ...progress import Progress
from ..inference import sessions
from . import files

Graph = Callable[[Sequence[Array]], Sequence[Array]]


class SamRuntime:
    """An encoder and a decoder. One thread may decode while another encodes."""

    def __init__(
        self,
        folder: Path,
        precision: str,
        decoder: str = files.DECODER,
        told: Progress | None = None,
    ) -> None:
        """With `files.REFINER` as the decoder, it can `redraw` in place of `decode`."""
        prompts = load_file(folder / files.PROMPTS)
        self._frequencies, self._kinds = prompts["frequencies"], prompts["kinds"]
        paths = folder / files.ENCODER, folder / decoder
        self._encoder: Graph
        self._decoder: Graph
        if precision != "float32" and sessions.bfloat16_is_fastest():
            from ..inference.reduced import Bfloat16Graph

            # Compiling uses one core, so both are compiled at once.
            self._encoder, self._decoder = in_order(Bfloat16Graph, paths, threads=2)
            self.description = Bfloat16Graph.description
        else:
            self._encoder, self._decoder = graphs = [
                sessions.Graph(path, told=told) for path in paths
            ]
            self.description = graphs[0].description

    def encode(self, pixels: Array) -> Sequence[Array]:
        """Turn a chip's (3, rows, cols) bytes into feature maps."""
        return self._encoder([np.ascontiguousarray(pixels[None])])

    def decode(self, features: Sequence[Array], at: Array, kinds: Array) -> tuple[Array, Array]:
        """Return four masks' logits and scores for (n, 2) positions of these kinds."""
        masks, scores = self._decoder([self._tokens(at, kinds, len(features)), *features])
        return masks[0], scores[0]

    def redraw(
        self, features: Sequence[Array], at: Array, kinds: Array, logits: Array
    ) -> tuple[Array, Array]:
        """Return three masks' logits and scores, for (n, 2) positions and a rough mask."""
        tokens = self._tokens(at, kinds, len(features))
        masks, scores = self._decoder([tokens, logits[None, None], *features])
        return masks[0], scores[0]

    def _tokens(self, at: Array, kinds: Array, feature_maps: int) -> Array:
        # Embedded here and not in the graph, where bfloat16 would move a click by four pixels.
        angles = 2 * np.pi * (2 * at / CHIP_PX - 1) @ self._frequencies
        tokens = np.hstack([np.sin(angles), np.cos(angles)]) + self._kinds[kinds]
        # SAM was trained with a padding token in place of a box. SAM 2 always has one.
        if kinds[-1] != BOTTOM_RIGHT or feature_maps > 1:
            tokens = np.vstack([tokens, self._kinds[PADDING]])
        return tokens[None].astype(np.float32)
