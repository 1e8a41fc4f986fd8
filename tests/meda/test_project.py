import dataclasses
import json
import re
import shutil
from pathlib import Path

import pytest

from corpus.settings.cleaning import CleanSettings
from corpus.settings.export import ExportSettings, Format
from meda.pipeline import run_project
from meda.project import load_project
from meda_core.errors import UserError
from tests.builders import SAMPLE, sentences
from training.settings import PretrainSettings


def project(tmp_path, text):
    (tmp_path / "meda.toml").write_text(text)
    return load_project(tmp_path / "meda.toml")


def test_init_writes_settings_whose_comments_show_the_defaults(meda, tmp_path):
    meda("init")
    assert "crawler.settings" in (tmp_path / "scrapy.cfg").read_text()
    template = (tmp_path / "meda.toml").read_text()
    assert "already" in meda("init", status=1).stderr
    assert "Name a source" in meda("run", status=1).stderr
    uncommented = project(tmp_path, re.sub(r"(?m)^#(?=\S)", "", template))
    assert uncommented.clean == CleanSettings()
    assert uncommented.exports == [ExportSettings(), ExportSettings(format=Format.SHARDS)]
    assert dataclasses.replace(uncommented.pretrain, epochs=None) == PretrainSettings()
    assert uncommented.classify.model == str(tmp_path / "output/adapted")
    assert uncommented.imports[0].paths == (str(tmp_path / "books"),)


def test_shards_are_made_for_the_model_of_the_preset(tmp_path):
    loaded = project(tmp_path, '[pretrain]\npreset = "meda-bert"\nepochs = 2')
    assert (loaded.pretrain.batch_size, loaded.pretrain.epochs) == (4032, 2)
    assert [(e.format, e.tokenizer) for e in loaded.exports] == [("shards", loaded.pretrain.model)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[pretrian]", "Did you mean 'pretrain'"),
        ("[pretrain]\nlearningrate = 1", r"\[pretrain\].*Did you mean 'learning_rate'"),
        ("[export]\npresets = 'a'", "Did you mean 'preset'"),
        ("[pretrain]\nepochs = 'ti'", r"\[pretrain\]: Expected `int.*`epochs`"),
        ("[pretrain]\nepochs = 0", r"\[pretrain\]: epochs must be above 0"),
        ("[[import]]\npaths = ['a']", "missing required field `source`"),
        ("[classify]", 'data = "FOLDER"'),
        ("[[clean]]", r"write clean once"),
        ("out = ", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        project(tmp_path, text)


def test_a_rerun_redoes_only_what_a_change_affects_and_keeps_earlier_models(tmp_path, model_of):
    (tmp_path / "a.txt").write_text("\n".join(sentences()[:60]))
    shutil.copytree(SAMPLE / "sentences", tmp_path / "labelled")
    settings = f"""
        import = [{{paths = ["a.txt"], source = "a"}}]
        export = {{row_length = 32}}
        pretrain = {{model = "{model_of()}", max_steps = 2}}
        classify = {{data = "labelled", max_steps = STEPS}}
    """
    made = ["text/manifest.json", "shards/manifest.json", "adapted/results.json"]
    made.append("classifier/results.json")
    written = {}

    def redone(steps):
        loaded = project(tmp_path, settings.replace("STEPS", str(steps)))
        list(run_project(loaded, f"sqlite:///{tmp_path}/meda.db"))
        before = written.copy()
        written.update({name: (loaded.out / name).stat().st_mtime_ns for name in made})
        return [str(Path(name).parent) for name in made if written[name] != before.get(name)]

    assert redone(2) == ["text", "shards", "adapted", "classifier"]
    assert redone(2) == []
    assert redone(3) == ["classifier"]
    (tmp_path / "a.txt").write_text("\n".join(sentences()))
    assert redone(3) == ["text", "shards", "adapted", "classifier"]
    kept = sorted(path.parent.name for path in tmp_path.glob("output/*/model.safetensors"))
    assert kept == ["adapted", "adapted.1", "classifier", "classifier.1", "classifier.2"]


def test_a_project_run_from_elsewhere_uses_the_database_beside_it(meda, tmp_path):
    (tmp_path / "p").mkdir()
    (tmp_path / "p/meda.toml").write_text("[export]")
    meda("import", SAMPLE / "site/robots.txt", "--source", "egen", "--db", "sqlite:///p/meda.db")
    meda("import", SAMPLE / "site/robots.txt", "--source", "fremmed")
    output = meda("run", "p/meda.toml").stdout
    assert ("egen" in output, "fremmed" in output) == (True, False)


def test_a_misspelt_model_stops_the_run_before_any_stage(tmp_path, model_of):
    settings = f"""
        import = [{{paths = ["{SAMPLE}/site/robots.txt"], source = "a"}}]
        pretrain = {{model = "{model_of()}"}}
        classify = {{data = "{SAMPLE}/sentences", model = "{tmp_path}/tpyo"}}
    """
    with pytest.raises(UserError, match="tpyo"):
        next(run_project(project(tmp_path, settings), f"sqlite:///{tmp_path}/meda.db"))


def test_the_demo_runs_every_stage_on_a_real_model(meda, tmp_path, monkeypatch):
    """Downloads the distilled multilingual BERT."""
    monkeypatch.setenv("MEDA_DB", f"sqlite:///{tmp_path}/mine.db")
    output, out = meda("demo", "--out", "min demo").stdout, tmp_path / "min demo"
    assert "netdoktor: 16 kept" in output
    assert "8 duplicates, 2 near-duplicates" in output
    assert not (tmp_path / "mine.db").exists()

    records = [json.loads(x) for f in out.glob("text/*.jsonl") for x in f.read_bytes().splitlines()]
    urls, text = (" ".join(record[field] for record in records) for field in ("url", "text"))
    assert "bakteriekultur" in urls
    assert not re.search("/debat/|/kultur/|/nyheder/|/intern/|ondt-i-knaeet", urls)
    assert all(kept in text for kept in ("10⁹/l", " 5 mg", " 50 mg"))
    # Every reader's question and forum post opens with these words.
    assert b"Jeg skriver, fordi" not in b"".join(f.read_bytes() for f in out.glob("meda.db*"))

    adapted = json.loads((out / "adapted/results.json").read_text())["validation"]
    assert adapted["loss"] < adapted["loss_before"]
    assert json.loads((out / "classifier/results.json").read_text())["test"]["accuracy"] >= 0.5

    (stats,) = re.findall(r"meda stats --db '(.*)'", output)
    assert "netdoktor" in meda("stats", "--db", stats).stdout
    again = meda("demo", "--out", "min demo")
    assert "has been crawled" in again.stdout
    assert "Training" not in again.stderr
    assert "not from the demo" in meda("demo", "--out", ".", status=1).stderr
