"""Running a backbone or a classifier over many pictures, without torch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.classification.cache import cached_vectors
from ...core.classification.pictures import digest, fingerprint
from ...core.classification.view import PATCH_PX
from ...core.parallel import CORES, in_order
from ...core.photos.files import UnreadablePhotoError
from ...core.raster.imagery import as_unit
from ...progress import Progress
from ..inference.sessions import Graph, bfloat16_is_fastest

_Run = Callable[[Sequence[Array]], Sequence[Array]]

# Batches of this many tokens keep a CPU's cache warm. A GPU wants far more.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 1400, 16_000
_CHECKED_PICTURES = 3
# bfloat16 normally moves outputs by 2% or less.
_MAX_DRIFT = 0.1
_DECODING_THREADS = min(CORES, 6)


class Job(NamedTuple):
    """One input: text that changes whenever it does, and how to make its (3, H, W) bytes."""

    identity: str
    pixels: Callable[[], Array]


class Network:
    """An ONNX file that takes batches of pictures."""

    def __init__(self, path: Path, precision: str, cache: Path, graph: Graph | None = None) -> None:
        self.path, self._cache, self._graph = path, cache, graph
        self.is_reduced = precision != "float32" and bfloat16_is_fastest()
        self._runs: dict[tuple[int, ...], tuple[int, _Run]] = {}

    def outputs[K](
        self, pictures: Iterable[tuple[K, Array]], progress: Progress
    ) -> Iterator[tuple[list[K], list[Array]]]:
        """Yield the keys of some pictures of one size at a time, and the outputs for them."""
        pictures = iter(pictures)
        first = list(islice(pictures, _CHECKED_PICTURES))
        if not first:
            return
        size, run = self._run_for(np.stack([pixels for _, pixels in first]), progress)

        def batches() -> Iterator[list[tuple[K, Array]]]:
            waiting = first
            while waiting := waiting + list(islice(pictures, max(size - len(waiting), 0))):
                yield waiting[:size]
                waiting = waiting[size:]

        def infer(batch: list[tuple[K, Array]]) -> tuple[list[K], list[Array]]:
            outputs = run([_padded([pixels for _, pixels in batch], size)])
            return [key for key, _ in batch], [output[: len(batch)] for output in outputs]

        # While one batch is in the network, the next is being stacked.
        yield from in_order(infer, batches(), threads=2)

    def vectors(
        self,
        jobs: Sequence[Job],
        reduce: Callable[[int, Array], Array],
        purpose: str,
        progress: Progress,
    ) -> dict[int, Array]:
        """Return each readable job's first output, reduced, by its position.

        They are cached under `purpose`, which must tell apart what `identity` does not.
        """

        def load(row: int) -> tuple[int, Array | UnreadablePhotoError]:
            try:
                return row, jobs[row].pixels()
            except UnreadablePhotoError as error:
                return row, error

        def readable(rows: Sequence[int]) -> Iterator[tuple[int, Array]]:
            for row, pixels in in_order(load, progress.track(rows), _DECODING_THREADS):
                if isinstance(pixels, UnreadablePhotoError):
                    progress.warn(str(pixels))
                else:
                    yield row, pixels

        def compute(missing: Sequence[int]) -> Iterator[tuple[list[int], Array]]:
            for rows, (first, *_) in self.outputs(readable(missing), progress):
                yield rows, np.stack(list(map(reduce, rows, first, strict=True)))

        folder = self._cache / digest(f"{fingerprint(self.path)} {self.is_reduced} {purpose}")
        return cached_vectors(folder, [digest(job.identity) for job in jobs], compute)

    def _run_for(self, sample: Array, progress: Progress) -> tuple[int, _Run]:
        shape = sample.shape[1:]
        if shape not in self._runs:
            self._graph = graph = self._graph or Graph(self.path, told=progress)
            tokens = _GPU_BATCH_TOKENS if graph.on_gpu else _CPU_BATCH_TOKENS
            size = max(round(tokens * PATCH_PX**2 / (shape[1] * shape[2])), 1)
            run: Any = self._reduced(graph, sample[:size], size) if self.is_reduced else graph
            progress.info(f"Running {run.description}.")
            self._runs[shape] = size, run
        return self._runs[shape]

    def _reduced(self, graph: Graph, sample: Array, size: int) -> _Run:
        """Return the bfloat16 network, if it agrees with float32 on the first pictures."""
        from ..inference.reduced import Bfloat16Graph

        reduced = Bfloat16Graph(self.path, (size, *sample.shape[1:]))
        expected = graph([as_unit(sample)])[0]
        found = reduced([_padded(list(sample), size)])[0][: len(sample)]
        agrees = np.abs(found - expected).sum() <= _MAX_DRIFT * np.abs(expected).sum()
        return reduced if agrees else graph


def _padded(pictures: list[Array], size: int) -> Array:
    return as_unit(np.stack(pictures + pictures[:1] * (size - len(pictures))))
