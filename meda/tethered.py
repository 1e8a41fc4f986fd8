"""The `meda` command as a child process that is stopped when its parent ends, even by a kill."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence


def run_meda(
    arguments: Sequence[str], variables: Mapping[str, str]
) -> subprocess.CompletedProcess[str]:
    """Its stdout is captured."""
    theirs, ours = os.pipe()
    try:
        return subprocess.run(
            # With -P, a script of the user's such as db.py cannot stand in for a module.
            [sys.executable, "-P", "-m", __name__, *arguments],
            env={**os.environ, **variables, "PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=theirs,
            stdout=subprocess.PIPE,
            text=True,
        )
    finally:
        os.close(theirs)
        os.close(ours)


def _follow_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # Nothing is written, so this waits until the parent is gone.
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    from meda.cli import main

    threading.Thread(target=_follow_parent, daemon=True).start()
    main()
