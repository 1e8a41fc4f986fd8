"""The one ordered `map` behind which stages run over batches."""

import itertools
import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, TypeVar

from meda_core.workers import Call, Worker, WorkerLost

if TYPE_CHECKING:
    from meda_core.cluster import Cluster

T = TypeVar("T")
U = TypeVar("U")
R = TypeVar("R")

INLINE_BATCHES = 8
"""Up to this many batches are done sooner here than by workers, which take time to start."""
FILE_BATCHES_AHEAD = 6
"""For each worker, so that it is not left idle by a commit or by one slow file."""

_cluster: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)


def available_cores() -> int:
    """The cores that this process may use, which on a cluster is fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within it, stages run on the Ray cluster at `address`, else at `MEDA_RAY`, else here.

    An empty address means here, whatever `MEDA_RAY` says.
    """
    address = (os.environ.get("MEDA_RAY", "") if address is None else address).strip()
    with ExitStack() as stack:
        if address and not _cluster.get():
            from meda_core.cluster import connect

            stack.callback(_cluster.reset, _cluster.set(stack.enter_context(connect(address))))
        yield


def ordered_map(
    stage: Callable[[T], R], batches: Iterable[T], workers: int | None = None, *, fork: bool = False
) -> Generator[R, None, None]:
    """`map` in local processes or on the cluster, with at most two batches a worker in memory.

    `fork` starts them sooner, and suits a caller that has no library's threads at work.
    """
    if cluster := _cluster.get():
        yield from _on_nodes(cluster, stage, lambda call, b: call(b, math.inf), batches, workers)
        return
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


def threaded_map(
    first: Callable[[T], U], second: Callable[[U], R], batches: Iterable[T]
) -> Generator[R, None, None]:
    """`ordered_map` for a stage of two steps that leave the interpreter free.

    On one machine each gets a thread, as sending a batch to a process would cost as much as a step.
    """
    if _cluster.get():
        yield from ordered_map(partial(_both, first, second), batches)
        return
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as two:
        begun = (one.submit(first, batch) for batch in batches)
        yield from _in_order((two.submit(_both, Future.result, second, f) for f in begun), 4)


def _both(first: Callable[[T], U], second: Callable[[U], R], batch: T) -> R:
    return second(first(batch))


def guarded_map(
    stage: Callable[[T], R],
    batches: Iterable[list[T]],
    seconds: Callable[[list[T]], float],
    workers: int | None = None,
    *,
    pack: Callable[[T], T] = lambda item: item,
) -> Generator[tuple[T, R | WorkerLost], None, None]:
    """`ordered_map` for items that may crash or hang a library: each item, and its own result.

    Nothing runs in this process. A batch that is lost, or takes more than its `seconds`, is done
    again an item at a time, and an item that fails on its own gives the `WorkerLost`. `pack` adds
    to an item what another machine cannot see.
    """
    cluster, each = _cluster.get(), partial(_each, stage)

    def run(call: Call[list[T], list[R]], batch: list[T]) -> list[tuple[T, R | WorkerLost]]:
        try:
            results = call(list(map(pack, batch)) if cluster else batch, seconds(batch))
            return list(zip(batch, results, strict=True))
        except WorkerLost as lost:
            if len(batch) == 1:
                return [(batch[0], lost)]
        return [pair for item in batch for pair in run(call, [item])]

    if cluster:
        done = _on_nodes(cluster, each, run, batches, workers)
    else:
        done = in_workers(
            lambda worker, batch: run(partial(worker.call, each), batch),
            batches,
            workers or available_cores(),
            fork=True,
            ahead=FILE_BATCHES_AHEAD,
        )
    with closing(done):
        for pairs in done:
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
        everything = itertools.chain(head, remaining)
        yield from _in_order((threads.submit(on_idle_worker, b) for b in everything), ahead * count)


def _on_nodes(
    cluster: "Cluster",
    stage: Callable[[T], U],
    run: Callable[[Call[T, U], T], R],
    batches: Iterable[T],
    count: int | None,
) -> Generator[R, None, None]:
    """`in_workers` for a cluster: a thread waits on each of `count` calls of `stage`."""
    count = count or cluster.calls
    with ThreadPoolExecutor(count) as threads, cluster.running(stage) as call:
        yield from _in_order((threads.submit(run, call, batch) for batch in batches), 2 * count)


def _in_order(futures: Iterable[Future[R]], limit: int) -> Iterator[R]:
    """Their results. No more than `limit` have been asked for and not yet passed on."""
    pending: deque[Future[R]] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) == limit:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
