import itertools
import pickle
import shutil
import socket
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from corpus import profiles
from corpus.cleaning import clean
from corpus.export import excerpt
from corpus.export.folder import export
from corpus.export.word_cache import WordCache, number_words
from corpus.files import reading
from corpus.importing import import_files
from corpus.settings.cleaning import CleanSettings
from corpus.settings.export import ExportSettings, Format
from corpus.settings.importing import ImportSettings
from db.database import Database
from db.tables import documents
from meda_core import cluster, cluster_tasks, parallel
from meda_core.errors import UserError
from meda_core.parallel import guarded_map, on_cluster, ordered_map
from tests.builders import FAMILIES, SAMPLE, sentences
from tests.meda_core.ray_cluster import kill, local_cluster
from tests.meda_core.stages import Stalling, fragile


@pytest.fixture(scope="module")
def nodes():
    """The tests leave fewer and fewer workers, so their order matters.

    xdist keeps it within each process, and each has its own cluster. So every test after the
    first must pass with one worker or with two.
    """
    with local_cluster() as (address, workers):
        yield SimpleNamespace(address=address, workers=workers)


def files_in(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def write_inputs(folder):
    shutil.copytree(SAMPLE / "site", folder / "site", ignore=shutil.ignore_patterns("*.txt"))
    shutil.copy(SAMPLE / "sentences/train.csv", folder)
    (folder / "broken.docx").write_bytes(b"PK\3\4 cut off")
    with zipfile.ZipFile(folder / "notes.zip", "w") as archive:
        for number in range(5):
            archive.writestr(f"{number}.txt", "\n\n".join(sentences()[number::4]))


def build(out, model):
    """From the files in the current folder to every kind of export."""
    out.mkdir()
    with Database(f"sqlite:///{out}.db") as database:
        imported = import_files(database, ImportSettings(paths=("files",), source="filer"))
        with database.write() as connection:  # The time of the import is part of an export.
            connection.execute(documents.update().values(retrieved_at=datetime(2027, 1, 1)))
        cleaned = clean(database, CleanSettings())
        for format in Format:
            settings = ExportSettings(
                format=format,
                validation_share=0.2,
                evaluation_sets=("held_out.txt",),
                **({"tokenizer": str(model), "row_length": 32} if format is Format.SHARDS else {}),
            )
            export(database, out / format, settings)
    return str(imported), imported.problems.shown, str(cleaned), files_in(out)


def test_exports_are_identical_though_a_machine_dies_at_work(
    nodes, model_of, tmp_path, monkeypatch, caplog
):
    # The paths are relative, so the workers, which run elsewhere, cannot open them.
    monkeypatch.chdir(tmp_path)
    write_inputs(Path("files"))
    Path("held_out.txt").write_text(sentences()[0])
    model = shutil.copytree(model_of("bert"), Path("model"))
    monkeypatch.setattr(reading, "BATCH_BYTES", 10_000)
    monkeypatch.setattr(profiles, "BATCH_TOKENS", 2_000)
    monkeypatch.setattr(excerpt, "TOKENS_PER_BATCH", 1_500)
    monkeypatch.setattr(parallel, "INLINE_BATCHES", 1_000)
    here = build(Path("here"), model)
    assert "duplicates" in here[2] and "broken.docx" in here[1][0]

    calls = []
    running = cluster.Cluster.running

    @contextmanager
    def watched(self, stage):
        """Midway through cleaning a worker stalls, so that it is killed with a batch in hand."""
        calls.append(stage)
        if stage is profiles._profile:
            stage = Stalling(stage, tmp_path / "held")
        with running(self, stage) as call:
            yield call

    monkeypatch.setattr(cluster.Cluster, "running", watched)
    with ThreadPoolExecutor(1) as thread, on_cluster(nodes.address):
        killed = thread.submit(kill_holder, nodes.workers, tmp_path / "held")
        there = build(Path("there"), model)
    assert killed.result()
    assert "A worker was lost" in caplog.text
    assert len(calls) == 2 + len(Format) + 1  # Reading, cleaning, each overlap search, tokenising.
    assert there == here
    nodes.workers.remove(killed.result())


def kill_holder(workers, note):
    deadline = time.monotonic() + 300
    while not (note.exists() and note.read_text()) and time.monotonic() < deadline:
        time.sleep(0.05)
    (node,) = set(workers) & set(psutil.Process(int(note.read_text())).parents())
    kill(node)
    return node


def test_guards_errors_and_the_bound_on_work_hold_on_a_cluster(nodes):
    with on_cluster(nodes.address):
        work = [["a", "crash"], ["hang"], ["b"]]
        found = guarded_map(fragile, work, lambda batch: 0.5 if "hang" in batch else 300)
        outcomes = [getattr(result, "timed_out", result) for _, result in found]
        assert outcomes == ["A", False, True, "B"]

        with pytest.raises(ValueError, match="invalid literal"):
            list(ordered_map(int, ["1", "x"]))

        endless = itertools.count()
        results = ordered_map(str, endless, workers=2)
        assert [next(results), next(results)] == ["0", "1"]
        results.close()
        assert next(endless) == 5


@pytest.mark.parametrize("name", ["meda", "pypdfium2"])
def test_workers_with_other_versions_are_refused(nodes, monkeypatch, name):
    theirs = cluster_tasks.versions()
    monkeypatch.setattr(cluster, "versions", lambda: theirs | {name: "0.0.1"})
    message = f"worker .* has {name} {theirs[name]}, and this machine 0.0.1"
    with pytest.raises(UserError, match=message), on_cluster(nodes.address):
        pass


def test_a_worker_without_meda_says_so(nodes):
    from ray import cloudpickle

    script = "import pickle, sys; sys.modules['meda_core'] = None; "
    script += "print(pickle.load(sys.stdin.buffer)({'meda': '1.0'}))"
    task = cloudpickle.dumps(cluster_tasks.entry_point())
    said = subprocess.run([sys.executable, "-c", script], input=task, capture_output=True)
    assert b"has no meda, and this machine 1.0" in said.stdout, said.stderr


def test_the_command_line_takes_the_address(nodes, meda, tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text(sentences()[0])
    monkeypatch.setenv("MEDA_RAY", nodes.address)
    done = meda("import", "a.txt", "--source", "filer")
    assert "1 new" in done.stdout and "Working on the Ray cluster" in done.stderr
    assert "Ray" not in meda("clean", "--ray", "").stderr
    monkeypatch.setenv("RAY_AUTH_TOKEN", "another")
    assert "needs a token" in meda("export", "text", status=1).stderr


def test_a_cluster_that_loses_every_worker_stops_the_work(nodes, monkeypatch):
    with on_cluster(nodes.address), pytest.raises(UserError, match="lost all its workers"):
        monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", 1)
        while nodes.workers:
            kill(nodes.workers.pop())
        list(ordered_map(str, [1]))
    with pytest.raises(UserError, match="has no CPUs"), on_cluster(nodes.address):
        pass


@pytest.mark.parametrize("address", ["local", "hoved", "http://127.0.0.1:8265", "127.0.0.1:99999"])
def test_what_is_no_address_starts_no_cluster(address, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", address)
    for given in (address, "auto"):
        with pytest.raises(UserError, match="is not the address"), on_cluster(given):
            pass


def test_an_address_where_nothing_listens_is_named(meda, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        failed = meda("import", "a.txt", "--source", "filer", "--ray", address, status=1)
    assert f"No Ray cluster answers at {address}" in failed.stderr
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(UserError, match="needs the ray extra"), on_cluster("auto"):
        pass


@pytest.mark.parametrize("family", FAMILIES)
def test_a_tokenizer_travels_without_its_folder(family, model_of, tmp_path):
    from meda_core.tokenizer import TextEncoder

    cache = WordCache(TextEncoder(str(shutil.copytree(model_of(family), tmp_path / "model"))))
    sent = pickle.dumps(cache)
    shutil.rmtree(tmp_path / "model")
    words = number_words([*sentences(), "[SEP] <s> 10⁹/l"], cache.splits)
    for ours, theirs in zip(cache.encode(words), pickle.loads(sent).encode(words), strict=True):
        assert ours.tolist() == theirs.tolist()
