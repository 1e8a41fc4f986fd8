"""Stopping at a safe moment when a scheduler or the user asks."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from meda_core.errors import UserError


@dataclass(slots=True)
class StopRequest:
    requested: bool = False
    signal_number: int = signal.SIGTERM


class Stopped(UserError):
    """The run has saved and ended early. It exits as a process ended by the signal does."""

    def __init__(self, step: int, request: StopRequest) -> None:
        super().__init__(f"Stopped and saved after step {step}. Resume with the same command.")
        self.exit_status = 128 + request.signal_number
        self._arguments = step, request

    def __reduce__(self) -> tuple[type[Self], tuple[int, StopRequest]]:
        """So that a worker can send it to its driver."""
        return type(self), self._arguments


@contextmanager
def stop_requests() -> Iterator[StopRequest]:
    """While this lasts, SIGTERM and Ctrl-C only raise a flag."""
    request = StopRequest()

    def note(number: int, _: object) -> None:
        request.requested, request.signal_number = True, number

    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGTERM, signal.SIGINT) if on_main_thread else ()
    earlier = {number: signal.signal(number, note) for number in numbers}
    try:
        yield request
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
