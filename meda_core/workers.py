"""A process that runs functions for the driver, and may crash or hang without taking it along."""

import gc
import math
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Self, TypeVar

from meda_core.errors import UserError

T = TypeVar("T")
R = TypeVar("R")
Call = Callable[[T, float], R]
"""A stage in some worker. It takes a batch, and the seconds that it may use."""

GRACE_SECONDS = 1
"""For a worker that is told to end to remove its temporary files."""


class WorkerLost(UserError):
    """A worker died, or was ended because it ran out of time."""

    def __init__(self, timed_out: bool = False) -> None:
        super().__init__("A worker process died. Check that the machine has memory to spare.")
        self.timed_out = timed_out

    def __reduce__(self) -> tuple[type[Self], tuple[bool]]:
        return type(self), (self.timed_out,)


class Worker:
    """Starts when it is first called, and again after it was lost. One thread calls at a time."""

    def __init__(self) -> None:
        self._running: tuple[BaseProcess, Connection] | None = None
        self._closed = False
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, *, fork: bool = False) -> Connection:
        """A fork has the driver's modules loaded already, but is not safe beside other threads."""
        with self._lock:
            if self._closed:
                raise WorkerLost
            if self._running is None:
                fork = fork and sys.platform == "linux" and threading.active_count() == 1
                context: Any = multiprocessing.get_context("fork" if fork else "spawn")
                ours, theirs = context.Pipe()
                with theirs:
                    process = context.Process(target=_serve, args=(theirs,), daemon=True)
                    process.start()
                self._running = process, ours
            return self._running[1]

    def call(self, function: Callable[[T], R], argument: T, seconds: float = math.inf) -> R:
        """The function's result or its error. Raises `WorkerLost` if there is neither in time."""
        pipe = self.start()
        try:
            pipe.send((function, argument))
            reply = pipe.recv() if seconds == math.inf or pipe.poll(seconds) else None
        except (EOFError, OSError):
            self._stop()
            raise WorkerLost from None
        if reply is None:
            self._stop()
            raise WorkerLost(timed_out=True)
        result: R = reply[0]
        if reply[1] is not None:
            raise reply[1]
        return result

    def close(self) -> None:
        """May be called from another thread, and ends a call that is under way."""
        self._closed = True
        self._stop()

    def _stop(self) -> None:
        with self._lock:
            if self._running:
                process, self._running = self._running[0], None
                process.terminate()
                process.join(GRACE_SECONDS)
                process.kill()
                process.join()


def _serve(pipe: Connection) -> None:
    """Leaves Ctrl-C to the driver, and ends with it even when it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # A collection would copy every page that a fork shares with the driver.
    threading.Thread(target=_follow_driver, daemon=True).start()
    with suppress(EOFError, ConnectionError, MemoryError):
        while True:
            work = pipe.recv()
            # Only a worker that is busy has anything to tidy up. An idle one ends at once.
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
            made = answer(*work)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            pipe.send(made)
            del work, made


def answer(function: Callable[[T], R], argument: T) -> tuple[R | None, Exception | None]:
    try:
        return function(argument), None
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return None, error


def _follow_driver() -> None:
    if driver := multiprocessing.parent_process():
        driver.join()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os._exit(1)
