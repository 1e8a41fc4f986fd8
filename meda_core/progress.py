"""Progress on stderr: a bar in a terminal, an occasional line in a log file."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

logger = logging.getLogger(__name__)

LOG_EVERY_SECONDS = 30


class Meter:
    """Counts finished work and estimates the time left from the work done in this process."""

    def __init__(self, bar: Progress, label: str, total: int | None, done: int) -> None:
        self._bar, self._label, self._total = bar, label, total
        self._done = self._done_at_start = done
        self._started = self._logged = time.monotonic()
        self._task = bar.add_task(label, total=total, completed=done, status="")

    def advance(self, amount: int = 1, note: str = "") -> None:
        self._done += amount
        now = time.monotonic()
        parts = [f"{self._done:,}" + (f"/{self._total:,}" if self._total else ""), note]
        if self._total and self._done > self._done_at_start:
            pace = (now - self._started) / (self._done - self._done_at_start)
            seconds_left = round(pace * max(self._total - self._done, 0))
            parts.append(f"{timedelta(seconds=seconds_left)} left")
        status = ", ".join(filter(None, parts))
        self._bar.update(self._task, completed=self._done, status=status)
        if self._bar.disable and now - self._logged >= LOG_EVERY_SECONDS:
            self._logged = now
            logger.info("%s: %s", self._label, status)


@contextmanager
def progress(label: str, total: int | None = None, done: int = 0) -> Iterator[Meter]:
    console = Console(stderr=True)
    shown = console.is_terminal and logger.isEnabledFor(logging.INFO)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=16),
        TextColumn("{task.fields[status]}", markup=False),
    )
    bar = Progress(
        *columns, console=console, transient=True, disable=not shown, redirect_stdout=False
    )
    meter = Meter(bar, label, total, done)
    if not shown:
        yield meter
        return
    with bar:
        yield meter
