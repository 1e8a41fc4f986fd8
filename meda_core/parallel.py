"""The one ordered `map` behind which stages run over batches."""

import itertools
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

INLINE_BATCHES = 8
"""Up to this many batches are done sooner here than by workers, which take time to start."""


def available_cores() -> int:
    """The cores that this process may use, which on a cluster is fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    stage: Callable[[T], R], batches: Iterable[T], workers: int | None = None
) -> Iterator[R]:
    """`map` in local processes, with at most two batches a worker in memory."""
    workers = workers or available_cores()
    remaining = iter(batches)
    head = list(itertools.islice(remaining, INLINE_BATCHES + 1))
    everything = itertools.chain(head, remaining)
    if workers == 1 or len(head) <= INLINE_BATCHES:
        yield from map(stage, everything)
        return
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, initializer=_follow_driver) as pool:
        pending: deque[Future[R]] = deque()
        for batch in everything:
            pending.append(pool.submit(stage, batch))
            if len(pending) == 2 * workers:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()


def _follow_driver() -> None:
    """Leave Ctrl-C to the driver, and end with it even when it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def wait() -> None:
        if driver := multiprocessing.parent_process():
            driver.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
