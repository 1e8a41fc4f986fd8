"""The one ordered `map` behind which stages run over batches."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from queue import SimpleQueue
from typing import TypeVar

from meda_core.errors import require
from meda_core.workers import Worker, WorkerLost

T = TypeVar("T")
R = TypeVar("R")

INLINE_BATCHES = 8
"""Up to this many batches are done sooner here than by workers, which take time to start."""
FILE_BATCHES_AHEAD = 6
"""For each worker, so that it is not left idle by a commit or by one slow file."""


def available_cores() -> int:
    """The cores that this process may use, which on a cluster is fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within it, stages run on the Ray cluster at `address`, else at `MEDA_RAY`, else here."""
    require(not (address or os.environ.get("MEDA_RAY")), "This meda cannot use a Ray cluster.")
    yield


def ordered_map(
    stage: Callable[[T], R], batches: Iterable[T], workers: int | None = None, *, fork: bool = False
) -> Generator[R, None, None]:
    """`map` in local processes, with at most two batches a worker in memory.

    `fork` starts them sooner, and suits a caller that has no library's threads at work.
    """
    workers = workers or available_cores()
    remaining = iter(batches)
    head = list(itertools.islice(remaining, INLINE_BATCHES + 1))
    everything = itertools.chain(head, remaining)
    if workers == 1 or len(head) <= INLINE_BATCHES:
        yield from map(stage, everything)
    else:
        yield from in_workers(
            lambda worker, batch: worker.call(stage, batch), everything, workers, fork=fork
        )


def guarded_map(
    stage: Callable[[T], R],
    batches: Iterable[list[T]],
    seconds: Callable[[list[T]], float],
    workers: int | None = None,
) -> Generator[tuple[T, R | WorkerLost], None, None]:
    """`ordered_map` for items that may crash or hang a library: each item, and its own result.

    Nothing runs in this process. A batch that is lost, or takes more than its `seconds`, is done
    again an item at a time, and an item that fails on its own gives the `WorkerLost`.
    """

    def run(worker: Worker, batch: list[T]) -> list[tuple[T, R | WorkerLost]]:
        try:
            results = worker.call(partial(_each, stage), batch, seconds(batch))
            return list(zip(batch, results, strict=True))
        except WorkerLost as lost:
            if len(batch) == 1:
                return [(batch[0], lost)]
        return [pair for item in batch for pair in run(worker, [item])]

    count = workers or available_cores()
    for pairs in in_workers(run, batches, count, fork=True, ahead=FILE_BATCHES_AHEAD):
        yield from pairs


def _each(stage: Callable[[T], R], batch: list[T]) -> list[R]:
    return list(map(stage, batch))


def in_workers(
    run: Callable[[Worker, T], R],
    batches: Iterable[T],
    count: int,
    *,
    fork: bool = False,
    ahead: int = 2,
) -> Generator[R, None, None]:
    """`run` for each batch, in order, with whichever of `count` workers is idle.

    A thread waits on each worker, so that they go on while the caller handles a result.
    """
    idle: SimpleQueue[Worker] = SimpleQueue()

    def on_idle_worker(batch: T) -> R:
        worker = idle.get()
        try:
            return run(worker, batch)
        finally:
            idle.put(worker)

    remaining = iter(batches)
    head = list(itertools.islice(remaining, count))
    with ThreadPoolExecutor(count) as threads, ExitStack() as workers:
        for _ in head:
            worker = workers.enter_context(Worker())
            worker.start(fork=fork)
            idle.put(worker)
        pending: deque[Future[R]] = deque()
        for batch in itertools.chain(head, remaining):
            pending.append(threads.submit(on_idle_worker, batch))
            if len(pending) == ahead * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
