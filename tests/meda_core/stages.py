"""Stages that go wrong. Workers import this module, so it loads little."""

import os
import signal
import time
from contextlib import suppress


def fragile(item):
    if item == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if item == "hang":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(600)
    return item.upper()


class Stalling:
    """The first worker to get a second batch writes its process id to `note`, and never returns."""

    def __init__(self, stage, note):
        self._stage, self._note, self._done = stage, note, 0

    def __call__(self, batch):
        if self._done:
            with suppress(FileExistsError), self._note.open("x") as note:
                print(os.getpid(), file=note, flush=True)
                time.sleep(600)
        self._done += 1
        return self._stage(batch)
