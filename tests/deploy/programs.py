"""The programs that these tests run, and stand-ins for those that cannot run here."""

import os
import shutil
import socket
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def program(name):
    """Where `name` is. `.ci/run` installs it, so only outside CI may it be absent."""
    folders = [os.environ["PATH"], ROOT / ".venv/tools/bin"]
    folders += Path("/usr/lib/postgresql").glob("*/bin")
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return found or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is absent")


def write_program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/bash\n{script}\n")
    path.chmod(0o755)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None, f"{process.args} has ended"
        assert time.monotonic() < deadline
        time.sleep(0.05)
