"""A Ray cluster, as the driver sees it: connecting, and calls that outlive a machine."""

import logging
import math
import os
import pickle
import re
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from uuid import uuid4

from meda_core.cluster_tasks import entry_point, versions
from meda_core.errors import UserError, first_line, require
from meda_core.workers import Call, WorkerLost

logger = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")

MAX_CALLS = 64
"""More at once would only fill the memory of the driver, which has to store all their results."""
ATTEMPTS = 4
CONNECT_SECONDS = 5
NO_WORKER_SECONDS = 60
"""How long a cluster that has lost its last worker gets to find another."""

_ADDRESS = re.compile(r"(?:ray://)?\[?([\w.:-]+)\]?:(\d{1,5})")
_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would upload the current folder, with the user's files, to every node.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # Or Ray would swap "localhost" for the address by which this machine reaches 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Ray would try a wrong address for many minutes.
    "RAY_NUM_REDIS_GET_RETRIES": "1",
    "RAY_py_gcs_connect_timeout_s": str(CONNECT_SECONDS),
    "RAY_gcs_server_request_timeout_seconds": str(2 * CONNECT_SECONDS),
}


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    """To a cluster that is running, and whose workers have this meda. None is ever started."""
    require(
        find_spec("ray"),
        "A cluster needs the ray extra: run `pip install '.[ray]'` in meda's clone.",
    )
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if address != "auto":
        _require_listener(address)
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import ray

    with ExitStack() as stack:
        stack.callback(ray.shutdown)
        on_termination = signal.getsignal(signal.SIGTERM)
        # Ray has workers import from the current folder, where `corpus` may well be the user's.
        with TemporaryDirectory() as empty, chdir(empty):
            try:
                ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
            except ray.exceptions.AuthenticationError as error:
                raise UserError(f"The Ray cluster at {address} needs a token. {error}") from error
            except (OSError, RuntimeError, ValueError, ImportError) as error:
                raise UserError(
                    f"Cannot join the Ray cluster at {address}: {first_line(error).rstrip('.')}. "
                    "Check the address. This machine must be one of the cluster's: "
                    "`ray start --address HOST:PORT --num-cpus 0` makes it one."
                ) from error
        signal.signal(signal.SIGTERM, on_termination)
        yield Cluster(ray, address)


def _require_listener(address: str) -> None:
    remedy = "Give the HOST:PORT that `ray start --head` printed."
    found = _ADDRESS.fullmatch(address)
    if not found or int(found[2]) >= 2**16:
        raise UserError(f"'{address}' is not the address of a Ray cluster. {remedy}")
    try:
        socket.create_connection((found[1], int(found[2])), CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise UserError(f"No Ray cluster answers at {address} ({error}). {remedy}") from error


class Cluster:
    def __init__(self, ray: Any, address: str) -> None:
        self._ray, self._address, self._versions = ray, address, versions()
        # Ray's own retries have no end for a task that runs out of memory.
        self._task = ray.remote(max_retries=0, scheduling_strategy="SPREAD")(entry_point())
        nodes = self._worker_nodes()
        require(
            nodes,
            f"The Ray cluster at {address} has no CPUs. Add a worker with `ray start --address`.",
        )
        self._check(nodes)
        cpus = sum(math.ceil(node["Resources"]["CPU"]) for node in nodes)
        logger.info("Working on the Ray cluster at %s. CPUs: %d.", address, cpus)
        self.calls = min(2 * cpus, MAX_CALLS)
        """How many to have under way: for each CPU, one at work and one that travels."""

    @contextmanager
    def running(self, stage: Callable[[T], R]) -> Iterator[Call[T, R]]:
        """A call that any thread may make. Leaving ends the calls that are under way.

        `stage` travels to each worker once, and keeps its state there.
        """
        # In a list, Ray leaves the fetching to the worker.
        key, stored = uuid4().hex, [self._ray.put(pickle.dumps(stage))]
        has_left = threading.Event()

        def call(batch: T, seconds: float) -> R:
            work = key, stored, pickle.dumps(batch), seconds
            for _ in range(ATTEMPTS):
                if has_left.is_set():
                    break
                try:
                    answer = self._wait(self._task.remote(self._versions, *work), has_left)
                except self._ray.exceptions.RayTaskError:
                    raise
                except self._ray.exceptions.RayError as lost:
                    name = type(lost).__name__
                    logger.warning("A worker was lost (%s). Its batch is done again.", name)
                    has_left.wait(1)  # For Ray to notice, and choose another machine.
                    continue
                result: R
                result, error = pickle.loads(_unless_refused(answer))
                if error is not None:
                    raise error
                return result
            raise WorkerLost

        try:
            yield call
        finally:
            has_left.set()

    def _wait(self, task: object, has_left: threading.Event) -> Any:
        """Ray would wait for ever for a cluster without workers."""
        had_workers = time.monotonic()
        while not self._ray.wait([task], timeout=1)[0]:
            if has_left.is_set():
                self._ray.cancel(task, force=True)
                raise WorkerLost
            if self._worker_nodes():
                had_workers = time.monotonic()
            require(
                time.monotonic() - had_workers < NO_WORKER_SECONDS,
                f"The Ray cluster at {self._address} has lost all its workers. "
                "Start some, and run the command again.",
            )
        return self._ray.get(task)

    def _worker_nodes(self) -> list[dict[str, Any]]:
        return [n for n in self._ray.nodes() if n["Alive"] and n["Resources"].get("CPU", 0) >= 1]

    def _check(self, nodes: list[dict[str, Any]]) -> None:
        """Each task checks too. This one tells of a wrong machine before any work is done."""
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy as OnNode

        checks = [
            self._task.options(num_cpus=0, scheduling_strategy=OnNode(node["NodeID"], soft=False))
            for node in nodes
        ]
        tasks = [check.remote(self._versions) for check in checks]
        for task in self._ray.wait(tasks, num_returns=len(tasks), timeout=NO_WORKER_SECONDS)[0]:
            try:
                _unless_refused(self._ray.get(task))
            except self._ray.exceptions.RayError as error:
                logger.warning("A machine of the cluster does not answer: %s", first_line(error))


def _unless_refused(answer: bytes | str) -> bytes:
    if isinstance(answer, str):
        raise UserError(f"{answer} Install the same on every machine of the cluster.")
    return answer
