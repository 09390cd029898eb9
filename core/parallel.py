"""Working ahead on other threads, in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from .arrays import Array

CORES = os.cpu_count() or 1
# For array work, where each thread holds a block and more would gain little.
THREADS = min(CORES, 4)

# A long job is a list of blocks, each of which gives some arrays. `in_order` is the plain runner.
type BlockWork = Callable[[Any], list[Array]]
type BlockRunner = Callable[[BlockWork, Sequence[Any], int], Generator[list[Array]]]


def in_order[T, R](work: Callable[[T], R], items: Iterable[T], threads: int) -> Generator[R]:
    """Yield each item's result, never running far ahead of the consumer."""
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
