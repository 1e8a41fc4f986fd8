import os
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from db.database import Database
from tests.builders import tiny_model, tiny_shards

# Tests run side by side, and tiny models gain nothing from more threads.
os.environ["OMP_NUM_THREADS"] = "1"

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_ambient_database(monkeypatch):
    monkeypatch.delenv("MEDA_DB", raising=False)


@pytest.fixture(scope="session")
def postgresql_socket():
    """A private PostgreSQL server that listens on a Unix socket only."""
    search = os.pathsep.join(
        [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    )
    initdb = shutil.which("initdb", path=search)
    if initdb is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(*command):
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        control = [Path(initdb).with_name("pg_ctl"), "-D", "data", "-w"]
        run(initdb, "-D", "data", "-U", "meda", "-A", "trust", "-E", "UTF8", "--locale=C", "-N")
        run(*control, "-l", "log", "-o", f"-F -k {folder} -c listen_addresses=''", "start")
        yield folder
        run(*control, "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """The address of an empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'meda.db'}"
    import psycopg

    socket, name = request.getfixturevalue("postgresql_socket"), f"test_{uuid.uuid4().hex}"
    with psycopg.connect(host=socket, user="meda", dbname="postgres", autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
    return f"postgresql://meda@/{name}?host={socket}"


@pytest.fixture
def database(database_url):
    with Database(database_url) as opened:
        yield opened


@pytest.fixture
def meda(tmp_path):
    """Runs the command line as its own process in `tmp_path`, and checks the exit status."""

    def run(*arguments, status=0):
        command = [sys.executable, "-m", "meda", *map(str, arguments)]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("MEDA_TEST_DATA"):
        pytest.skip("MEDA_TEST_DATA is not set")
    return Path(os.environ["MEDA_TEST_DATA"])


@pytest.fixture(scope="session")
def model_of(tmp_path_factory):
    """Gives the folder of a tiny model of some family. It is built once, so leave it as it is."""

    @cache
    def build(family="bert", dropout=0.1):
        return tiny_model(tmp_path_factory.mktemp(family), family, dropout)

    return build


@pytest.fixture(scope="session")
def shards_of(tmp_path_factory):
    """Gives the folder of the sample text as shards for a model. Leave that as it is too."""
    return cache(lambda model: tiny_shards(tmp_path_factory.mktemp("export") / "shards", model))
