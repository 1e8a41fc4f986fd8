"""Running a command as a user would, and measuring it with all the processes that it starts."""

import contextlib
import resource
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True, slots=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    """The resident memory of the process tree, sampled. Shared pages count in each process."""
    output: str

    def __str__(self) -> str:
        return (
            f"{self.seconds:7.1f} s {self.cpu_seconds:7.1f} CPU-s {self.peak_bytes / 1e9:5.2f} GB"
        )


def measure(*command: object, folder: Path | None = None) -> Cost:
    before, started, peak = _child_cpu_seconds(), time.monotonic(), 0
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=log, cwd=folder)
        status = None
        while status is None:
            with contextlib.suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in tree))
            with contextlib.suppress(psutil.TimeoutExpired):
                # A short command is sampled often, or its peak would be missed.
                status = process.wait(min(0.01 + (time.monotonic() - started) / 20, 0.2))
        seconds = time.monotonic() - started
        output.seek(0)
        log.seek(0)
        if status:
            sys.exit(f"{log.read()[-3000:]}\nThis failed: {' '.join(map(str, command))}")
        return Cost(seconds, _child_cpu_seconds() - before, peak, output.read().strip())


def meda(*arguments: object, folder: Path | None = None) -> Cost:
    return measure(sys.executable, "-m", "meda", *arguments, folder=folder)


def _child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
