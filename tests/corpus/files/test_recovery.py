import os
import resource
import subprocess
import sys
import time

import psutil
import pytest

from meda_core.scratch import scratch_folder
from tests.corpus.formats.packages import zipped


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    return folder


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_command_leaves_no_process_and_the_next_deletes_its_copies(
    tmp_path, temporary, monkeypatch
):
    (tmp_path / "soffice").write_text(f"#!/bin/sh\ntouch {tmp_path}/started\nsleep 600\n")
    (tmp_path / "soffice").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    (tmp_path / "a.zip").write_bytes(zipped({"a.rtf": r"{\rtf1 Hemmeligt}"}))
    (users := temporary / "meda-egen/scratch").mkdir(parents=True)
    driver = psutil.Popen([sys.executable, "-m", "meda", "extract", tmp_path / "a.zip"])
    wait_until((tmp_path / "started").exists)
    with scratch_folder():
        assert len(list(temporary.rglob("*.rtf"))) == 2
    worker, *others = driver.children(recursive=True)
    driver.suspend()
    worker.kill()
    driver.kill()
    driver.wait()
    wait_until(lambda: all(map(has_ended, [worker, *others])))
    with scratch_folder():
        assert not list(temporary.rglob("*.rtf"))
    assert set(temporary.rglob("*")) == {users.parent, users}


def test_a_full_disk_or_memory_costs_only_the_file_that_does_not_fit(tmp_path, temporary):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))
        resource.setrlimit(resource.RLIMIT_AS, (2**28, 2**28))

    (tmp_path / "a.zip").write_bytes(zipped({"a.txt": "a" * 2**21, "b.txt": "Hel"}))
    (tmp_path / "c.csv").write_text("text\n" + "c" * 2**26)
    command = [sys.executable, "-m", "meda", "extract", "a.zip", "c.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=limit)
    assert (done.returncode, done.stdout) == (1, '{"path": "a.zip/b.txt", "paragraphs": ["Hel"]}\n')
    assert f"a.zip/a.txt needs more room in {temporary}" in done.stderr
    assert "c.csv needs more memory" in done.stderr
    assert not list(temporary.iterdir())
