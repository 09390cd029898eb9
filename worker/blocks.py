"""Work through a long job's blocks, here or on a cluster, keeping each that is finished."""

import os
import time
from collections.abc import Callable, Generator, Sequence
from compression import zstd
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.numpy

from ..about import version
from ..core.arrays import Array
from ..core.parallel import BlockWork, in_order
from ..progress import Progress
from .unfinished import state_file

# A job that is over sooner is not worth resuming.
KEEP_AFTER_S = 5.0
_QUICK_AND_CHECKED: dict[int, int] = {
    zstd.CompressionParameter.compression_level: -5,
    zstd.CompressionParameter.checksum_flag: True,
}


@dataclass(frozen=True)
class Remote:
    """A Dask scheduler, and a picklable function that sets the same work up on its workers."""

    address: str
    opener: Callable[[], BlockWork]


@dataclass
class Blocks:
    """Stands in for `in_order`. `identity` must change with anything that shapes the results."""

    identity: str
    progress: Progress
    remote: Remote | None = None
    _keeps_from: float = field(default_factory=lambda: time.monotonic() + KEEP_AFTER_S)

    def __call__(
        self, work: BlockWork, blocks: Sequence[Any], threads: int
    ) -> Generator[list[Array]]:
        """Yield each block's result, from an interrupted run where there is one."""
        folder = state_file(f"{version()} {self.identity} {blocks}", ".blocks")
        kept = {int(path.stem) for path in folder.glob("*.zst")}
        if kept:
            self.progress.info("Resuming an interrupted run from its finished blocks.")

        def result(number: int) -> list[Array]:
            if number in kept and (found := _load(folder / f"{number}.zst")) is not None:
                return found
            found = work(blocks[number])
            self._keep(folder, number, lambda: packed(found))
            return found

        if self.remote is None:
            yield from in_order(result, range(len(blocks)), threads)
            return
        from .cluster import on_cluster

        missing = [block for number, block in enumerate(blocks) if number not in kept]
        with closing(on_cluster(self.remote, missing, threads, self.progress)) as arriving:
            for number in range(len(blocks)):
                if number in kept:
                    yield result(number)
                else:
                    content = next(arriving)
                    self._keep(folder, number, content.__bytes__)
                    yield _unpacked(content)

    def _keep(self, folder: Path, number: int, content: Callable[[], bytes]) -> None:
        if time.monotonic() < self._keeps_from:
            return
        unfinished = folder / f"{number}.{os.getpid()}"
        try:
            folder.mkdir(exist_ok=True)
            unfinished.write_bytes(content())
            unfinished.replace(folder / f"{number}.zst")
        except OSError as error:
            self._keeps_from = float("inf")
            unfinished.unlink(missing_ok=True)
            self.progress.warn(
                f"Blocks can no longer be kept in {folder.parent} ({error.strerror}). "
                "The run goes on, but could not be resumed from here."
            )


def packed(arrays: Sequence[Array]) -> bytes:
    """Return a block's result as it is stored and sent."""
    tensors = {
        str(n): own if own.flags.c_contiguous else own.copy() for n, own in enumerate(arrays)
    }
    return zstd.compress(safetensors.numpy.save(tensors), options=_QUICK_AND_CHECKED)


def _unpacked(content: bytes) -> list[Array]:
    tensors = safetensors.numpy.load(zstd.decompress(content))
    return [tensors[str(number)] for number in range(len(tensors))]


def _load(path: Path) -> list[Array] | None:
    try:
        return _unpacked(path.read_bytes())
    except OSError, zstd.ZstdError:
        return None  # Cut short by a power failure, so it is made again.
