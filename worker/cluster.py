"""Send blocks to a Dask cluster whose workers see the same files."""

import threading
import uuid
from collections import deque
from collections.abc import Callable, Generator, Sequence
from typing import Any

from ..about import version
from ..core.parallel import BlockWork
from ..errors import UserError
from ..progress import Progress
from .blocks import Remote, packed

_CONNECT_S = 10
# Blocks under way for each of the cluster's threads. Finished ones wait in its memory.
_AHEAD = 3
_OPEN_JOBS = 2

# On a worker: the latest jobs' work, and the turns that their threads take.
_opened: dict[str, tuple[BlockWork, threading.Semaphore]] = {}
_opening = threading.Lock()


def on_cluster(
    remote: Remote, blocks: Sequence[Any], threads: int, progress: Progress
) -> Generator[bytes]:
    """Yield each block's packed result, in order. Dask reruns those of a worker that dies."""
    try:
        import distributed
    except ImportError:
        raise UserError(
            "SCHEDULER needs Dask. Run set-up with CLUSTER=true, or pip install habitrace[cluster]."
        ) from None
    try:
        client = distributed.Client(remote.address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {remote.address}: {error}") from error
    job, waiting, pending = uuid.uuid4().hex, deque(blocks), deque[Any]()
    with client:
        count = len(client.nthreads())
        progress.info(f"Sending {len(blocks):,} blocks to {count or 'the first'} Dask workers.")
        while waiting or pending:
            room = _AHEAD * max(sum(client.nthreads().values()), 1) - len(pending)
            for _ in range(min(room, len(waiting))):
                task = _Task(job, version(), remote.opener, waiting.popleft(), threads)
                pending.append(client.submit(task.run, key=f"habitrace-{job}-{len(waiting)}"))
            try:
                yield pending.popleft().result()
            except UserError as error:
                raise UserError(
                    f"On a Dask worker, which must see the same files at the same paths: {error}"
                ) from error
            except (distributed.KilledWorker, distributed.CancelledError, ImportError) as error:
                raise UserError(
                    f"The cluster could not finish a block: {error!r}. Its scheduler and workers "
                    "need HabiTrace installed, and 2 GiB for each worker. Run again to resume."
                ) from error


class _Task:
    def __init__(
        self, job: str, release: str, opener: Callable[[], BlockWork], block: Any, threads: int
    ) -> None:
        self._job, self._release, self._opener = job, release, opener
        self._block, self._threads = block, threads

    def run(self) -> bytes:
        if self._release != version():
            raise UserError(f"It has HabiTrace {version()}, but the job is from {self._release}.")
        with _opening:
            if self._job not in _opened:
                if len(_opened) >= _OPEN_JOBS:
                    del _opened[next(iter(_opened))]
                _opened[self._job] = self._opener(), threading.Semaphore(self._threads)
            work, turns = _opened[self._job]
        with turns:
            return packed(work(self._block))
