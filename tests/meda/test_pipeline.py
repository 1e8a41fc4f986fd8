import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy as sa

from corpus import review
from db.database import Database
from db.tables import documents
from meda.loopback import serve_folder
from meda.pipeline import RunOptions, run_project
from meda.stages import training
from meda_core.errors import UserError
from tests.builders import SAMPLE, sentences
from tests.meda.projects import project, ran, run
from tests.meda.test_commands import without


def write_corpus(folder, count, date="2022-10-03"):
    records = ({"id": n, "text": sentences()[n], "retrieved_at": date} for n in range(count))
    (folder / "a.jsonl").write_text("\n".join(map(json.dumps, records)))


@pytest.fixture
def settings(tmp_path, model_of):
    write_corpus(tmp_path, 60)
    shutil.copytree(SAMPLE / "sentences", tmp_path / "labelled")
    return f"""
        import = [{{paths = "a.jsonl", source = "a"}}]
        export = {{row_length = 32}}
        pretrain = {{model = "{model_of()}", max_steps = 2}}
        classify = {{data = "labelled", max_steps = 1}}
    """


@pytest.fixture
def long_training(monkeypatch):
    monkeypatch.setattr(training, "GUARDED_SECONDS", -1)


def files_of(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def models_in(folder):
    return sorted(path.parent.name for path in folder.glob("output/*/model.safetensors"))


def test_a_rerun_redoes_only_what_a_change_affects_and_keeps_earlier_models(tmp_path, settings):
    settings += "embed = {dimensions = 8, epochs = 1, min_count = 1}"
    everything = ["a", "clean", "text", "shards", "adapted", "vectors", "classifier"]
    assert list(ran(run(tmp_path, settings))) == everything
    before = files_of(tmp_path / "output")
    again = run(tmp_path, settings)
    assert (ran(again), "Macro F1" in again) == ({}, True)
    assert files_of(tmp_path / "output") == before

    (tmp_path / "labelled/test.csv").touch()
    assert ran(run(tmp_path, settings.replace("steps = 2", "steps = 2, device = 'cpu'"))) == {}
    settings = settings.replace("max_steps = 1", "max_steps = 3")
    assert ran(run(tmp_path, settings)) == {"classifier": "max_steps changed"}

    text = (tmp_path / "output/text/train.jsonl").read_bytes()
    settings = settings.replace('source = "a"', 'source = "a", licence = "CC0"')
    assert set(ran(run(tmp_path, settings))) - {"clean"} == {"a", "text", "shards"}
    assert (tmp_path / "output/text/train.jsonl").read_bytes() != text

    write_corpus(tmp_path, 100)
    reasons = ran(run(tmp_path, settings))
    assert list(reasons) == everything
    assert (reasons["adapted"], reasons["classifier"]) == ("data changed", "model changed")
    assert models_in(tmp_path) == [
        "adapted",
        "adapted.1",
        *(f"classifier{n}" for n in ("", ".1", ".2")),
    ]
    assert (tmp_path / "output/vectors.1/vectors.bin").exists()

    for name in ("model.safetensors", "config.json", "tokenizer.json"):
        (tmp_path / "output/classifier" / name).unlink()
        assert list(ran(run(tmp_path, settings))) == ["classifier"]
        assert (tmp_path / "output/classifier" / name).exists()

    settings = settings.replace('"labelled"', '"labelled", model = "vectors"')
    assert list(ran(run(tmp_path, settings))) == ["classifier"]
    assert ran(run(tmp_path, settings)) == {}

    (tmp_path / "output/vectors/vectors.json").unlink()
    with pytest.raises(UserError, match="vectors holds other files"):
        run(tmp_path, settings)


def test_a_deleted_epoch_is_named_and_not_trained_again_unasked(tmp_path, settings):
    settings = settings.replace("max_steps = 2", "epochs = 1, keep_epochs = 1")
    run(tmp_path, settings, until="pretrain")
    shutil.rmtree(tmp_path / "output/adapted/epoch-1")
    with pytest.raises(UserError, match=r"epoch-1 is gone\. Put it back"):
        run(tmp_path, settings.replace('"labelled"', '"labelled", model = "adapted/epoch-1"'))


def test_outputs_without_receipts_are_taken_over_and_not_trained_again(tmp_path, settings):
    """As those of 0.2.0."""
    run(tmp_path, settings)
    shutil.rmtree(tmp_path / "output/.receipts")
    before = files_of(tmp_path / "output")
    assert "no record" in ran(run(tmp_path, settings))["adapted"]
    assert before.items() <= files_of(tmp_path / "output").items()
    assert ran(run(tmp_path, settings)) == {}


def test_long_training_is_redone_only_on_request(tmp_path, settings, long_training):
    run(tmp_path, settings)
    write_corpus(tmp_path, 61)
    assert "needs --retrain" in run(tmp_path, settings, dry_run=True)
    with pytest.raises(UserError, match=r"adapted holds a run that differs in: data.*--retrain"):
        run(tmp_path, settings)
    frozen = run(tmp_path, settings.replace("steps = 2", "steps = 2, frozen = true"))
    assert "adapted: left as it is, although data changed: it is frozen" in frozen
    assert (ran(frozen), models_in(tmp_path)) == ({}, ["adapted", "classifier"])
    assert list(ran(run(tmp_path, settings, retrain=True))) == ["adapted", "classifier"]
    assert models_in(tmp_path) == ["adapted", "adapted.1", "classifier", "classifier.1"]


def test_an_unfinished_pretraining_keeps_its_shards(tmp_path, settings, long_training, monkeypatch):
    from training.run_folder import RunFolder

    settings = settings.replace("max_steps = 2", "max_steps = 2, checkpoint_minutes = 0")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(RunFolder, "finish", lambda *_: 1 / 0)
        run(tmp_path, settings)
    shards = files_of(tmp_path / "output/shards")
    write_corpus(tmp_path, 100)
    with pytest.raises(UserError, match=r"could not resume.*row_length"):
        run(tmp_path, settings.replace("= 32", "= 16"))
    output = run(tmp_path, settings, until="pretrain")
    assert "adapted needs it to resume" in output
    assert ran(output)["adapted"] == "it is unfinished"
    assert (files_of(tmp_path / "output/shards"), models_in(tmp_path)) == (shards, ["adapted"])


def test_a_review_decision_makes_the_exports_out_of_date(tmp_path, settings):
    run(tmp_path, settings, until="text")
    with Database(f"sqlite:///{tmp_path}/meda.db") as database, database.write() as connection:
        review.exclude(connection, connection.scalar(sa.select(documents.c.id)))
    assert ran(run(tmp_path, settings, until="text"))["text"] == "the corpus changed"
    assert len(b"".join(map(Path.read_bytes, tmp_path.glob("output/text/*l"))).splitlines()) == 59


def test_the_time_of_a_run_is_known_before_it_has_finished(tmp_path):
    for name, time in (("run.json", 1000), ("checkpoint.pt", 9000)):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (time, time))
    (tmp_path / "a").mkdir()
    (tmp_path / "a/results.json").write_text('{"seconds": 5}')
    assert training.seconds_spent(tmp_path) == 8005


def test_a_dry_run_says_what_would_run_and_writes_nothing(tmp_path, settings):
    assert "adapted: would run because it has not" in run(tmp_path, settings, dry_run=True)
    assert {path.name for path in tmp_path.iterdir()} == {"a.jsonl", "labelled", "meda.toml"}
    run(tmp_path, settings)
    before = files_of(tmp_path / "output")
    assert run(tmp_path, settings.replace("= 32", "= 16"), dry_run=True).splitlines() == [
        "import a: up to date.",
        "clean: up to date.",
        "export text: up to date.",
        "export shards: would run because row_length changed.",
        "pretrain adapted: would run if shards brings a change.",
        "classify classifier: would run if adapted brings a change.",
    ]
    assert files_of(tmp_path / "output") == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"labelled"', '"labeled"', "classify classifier: There is no .*labeled"),
        ('"labelled"', '"labelled", model = "./tpyo"', "tpyo"),
        ('"labelled"', '"labelled", model = "./adaptd.vec"', "There is no .*adaptd.vec"),
        ('"labelled"', '"labelled", name = "mine"', "mine holds other files"),
        ("32", "32, evaluation_sets = 'test.csv'", "no evaluation set"),
        ("32", "64", "at most 40 tokens"),
        ("classify", "embed.benchmarks = 'pairs.tsv'\nclassify", "There is no .*pairs.tsv"),
        ("classify", "ner.data = 'cases'\nclassify", "There is no .*cases"),
        ("classify", "compare.data = ['labelled', 'vte']\nclassify", "There is no .*vte"),
        ("classify", "clean.language = 'klingon'\nclassify", "not a language"),
    ],
)
def test_a_mistake_stops_the_run_before_any_stage(tmp_path, settings, old, new, message):
    (tmp_path / "output/mine").mkdir(parents=True)
    (tmp_path / "output/mine/notes.txt").touch()
    with pytest.raises(UserError, match=message):
        run(tmp_path, settings.replace(f" {old}", f" {new}", 1))
    assert not (tmp_path / "meda.db").exists()


def test_stages_are_chosen_by_kind_or_name(tmp_path, settings):
    assert list(ran(run(tmp_path, settings, until="import"))) == ["a"]
    with pytest.raises(UserError, match="meda run --only shards"):
        run(tmp_path, settings, only=["pretrain"])
    assert list(ran(run(tmp_path, settings, only=["shards"]))) == ["clean", "shards"]
    assert list(ran(run(tmp_path, settings, until="adapted"))) == ["text", "adapted"]
    assert "nothing to do" in run(tmp_path, settings, only=["ner"])
    with pytest.raises(UserError, match="Did you mean 'classify'"):
        run(tmp_path, settings, only=["clasify"])


def test_each_host_needs_only_the_libraries_of_its_stages(tmp_path, settings):
    (tmp_path / "meda.toml").write_text(settings + "crawl.sources = []")

    def on_host(absent, *arguments):
        result = without(absent, "run", *arguments, cwd=tmp_path)
        return result.returncode, result.stdout + result.stderr

    status, output = on_host(["torch"])
    assert (status, "needs the train extra" in output, ran(output)) == (1, True, {})
    assert list(ran(on_host(["torch"], "--until", "export")[1]))[-1] == "shards"
    corpus_side = ["scrapy", "sqlalchemy", "alembic", "selectolax"]
    status, output = on_host(corpus_side, "--only", "pretrain", "--only", "classify")
    assert (status, list(ran(output))) == (0, ["adapted", "classifier"]), output
    status, output = on_host(["torch", "transformers", "scrapy"])
    assert (status, ran(output)) == (0, {}), output


def test_a_cluster_is_joined_before_the_first_stage(tmp_path):
    write_corpus(tmp_path, 1)
    (tmp_path / "meda.toml").write_text('ray = "auto"\nimport = {paths = "a.jsonl", source = "a"}')
    result = without(["ray"], "run", cwd=tmp_path)
    assert (result.returncode, result.stdout, "ray extra" in result.stderr) == (1, "", True)


def test_torchrun_starts_one_training_stage(tmp_path, settings):
    run(tmp_path, settings, until="export")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    command = [*torchrun, "--local-addr=127.0.0.1", "-m", "meda", "run", "--only", "pretrain"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert (result.returncode, result.stdout.count("runs because")) == (0, 1), result.stderr
    assert json.loads((tmp_path / "output/adapted/results.json").read_text())["hardware"][0] == "2"
    assert ran(run(tmp_path, settings, until="pretrain")) == {}


def test_a_project_run_from_elsewhere_uses_the_database_beside_it(meda, tmp_path):
    (tmp_path / "p").mkdir()
    (tmp_path / "p/meda.toml").write_text("[export]")
    meda("import", SAMPLE / "site/robots.txt", "--source", "egen", "--db", "sqlite:///p/meda.db")
    meda("import", SAMPLE / "site/robots.txt", "--source", "fremmed")
    output = meda("run", "p/meda.toml").stdout
    assert ("egen" in output, "fremmed" in output) == (True, False)


def test_a_file_that_moves_to_another_split_is_a_change(tmp_path):
    for name in ("cases/test/a.conll", "cases/test/b.conll", "cases/train/c.conll"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    [tagger] = project(tmp_path, "ner.data = 'cases'").stages
    seen = {tagger.data_checksum(tagger.data)}
    for old, new in (("test/b.conll", "train/b.conll"), ("test", "dev")):
        (tmp_path / "cases" / old).rename(tmp_path / "cases" / new)
        seen.add(tagger.data_checksum(tagger.data))
    assert len(seen) == 3


def test_projects_first_run_from_elsewhere_get_a_database_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MEDA_DB", raising=False)
    for name in "pq":
        (tmp_path / name).mkdir()
        write_corpus(tmp_path / name, 3)
        settings = f"import = {{paths = 'a.jsonl', source = 'kilde-{name}'}}"
        output = "".join(run_project(project(Path(name), settings), RunOptions()))
    assert "kilde-p" not in output
    assert sorted(file.parent.name for file in tmp_path.rglob("meda.db")) == ["p", "q"]


def test_a_deleted_file_is_named_until_its_text_is_removed(meda, tmp_path):
    (tmp_path / "noter").mkdir()
    for number in range(2):
        (tmp_path / f"noter/note {number}.txt").write_text(sentences()[number])
    settings = "import = {paths = 'noter', source = 'noter'}"
    assert "deleted" not in run(tmp_path, settings)
    (tmp_path / "noter/note 1.txt").unlink()
    command = re.search(r"deleted files \(1\).*as in: meda (.+)", run(tmp_path, settings))[1]
    meda(*shlex.split(command))
    assert "deleted" not in run(tmp_path, settings)


def test_the_crawl_runs_none_of_the_scripts_in_the_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "crawler.py").write_text("raise SystemExit(3)")
    with serve_folder(SAMPLE / "site", 0) as address:
        settings = f"crawl.sources = 'netdoktor'\nsources.netdoktor.base_url = '{address}'"
        assert list(ran(run(tmp_path, settings, until="crawl"))) == ["crawl"]


def test_a_killed_run_takes_its_crawl_along(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as site:
        site.settimeout(60)
        address = f"http://127.0.0.1:{site.getsockname()[1]}"
        (tmp_path / "meda.toml").write_text(
            f"crawl.sources = 'netdoktor'\nsources.netdoktor.base_url = '{address}'"
        )
        command = [sys.executable, "-m", "meda", "run", "--until", "crawl"]
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as parent:
            with site.accept()[0]:
                parent.kill()
                parent.wait()
            # The crawl shares this stream, which therefore ends when the crawl does.
            assert "The crawl of netdoktor was stopped" in parent.communicate(timeout=60)[1]
