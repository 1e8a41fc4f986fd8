import dataclasses
import re

import pytest

from corpus.settings.cleaning import CleanSettings
from corpus.settings.export import ExportSettings, Format
from meda_core.errors import UserError
from tests.meda.projects import project
from training.settings import PretrainSettings


def stages(tmp_path, text):
    return {stage.name: stage for stage in project(tmp_path, text).stages}


def test_init_writes_settings_whose_comments_show_the_defaults(meda, tmp_path):
    meda("init")
    assert "crawler.settings" in (tmp_path / "scrapy.cfg").read_text()
    template = (tmp_path / "meda.toml").read_text()
    assert "already" in meda("init", status=1).stderr
    assert "Name a source" in meda("run", status=1).stderr
    assert not (tmp_path / "meda.db").exists()
    found = stages(tmp_path, re.sub(r"(?m)^#(?=\S)", "", template))
    assert " ".join(found) == "books clean text shards adapted vectors classifier tagger comparison"
    assert found["clean"].settings == CleanSettings()
    assert found["text"].settings == ExportSettings()
    assert found["shards"].settings == ExportSettings(format=Format.SHARDS)
    assert dataclasses.replace(found["adapted"].settings, epochs=None) == PretrainSettings()
    assert found["classifier"].model.path == tmp_path / "output/adapted"
    assert found["books"].settings.paths == (str(tmp_path / "books"),)


@pytest.mark.parametrize(
    ("text", "exports"),
    [
        ("pretrain.preset = 'meda-bert'", {"shards": "Maltehb/danish-bert-botxo"}),
        ("export.preset = 'meda-bert'\npretrain.model = 'a/b'", {"text": None, "shards": "a/b"}),
        ("export.format = 'Shards'\npretrain.model = 'a/b'", {"shards": "a/b"}),
        ("export.tokenizer = 'c/d'\npretrain.model = 'a/b'", {"text": None, "shards": "c/d"}),
        ("export = [{name = 'x', tokenizer = 'c/d'}]\n[embed]", {"x": "c/d", "text": None}),
        (
            "pretrain = [{name='a', model='a/b'}, {name='b', model='c/d'}, {name='c', model='a'}]",
            {"shards": "a/b", "b-shards": "c/d"},
        ),
    ],
)
def test_jobs_get_the_exports_that_they_need(tmp_path, text, exports):
    found = [stage for stage in project(tmp_path, text).stages if stage.kind == "export"]
    assert {each.name: each.model.typed if each.is_shards else None for each in found} == exports


@pytest.mark.parametrize("out", ["output", ".", "../elsewhere", ".."])
def test_a_stage_is_named_alone_or_by_its_path(tmp_path, out):
    found = stages(
        tmp_path,
        f"""out = "{out}"
        pretrain = {{keep_epochs = 2}}
        embed = {{}}
        classify = {{data = "x", model = "vectors"}}
        compare = {{data = "x", models = ["adapted/", "To={out}/adapted/epoch-2", "a/b"]}}""",
    )
    adapted = found["adapted"]
    assert [(name, model.path, model.stage) for name, model in found["comparison"].rows[:2]] == [
        ("", adapted.path, adapted),
        ("To=", adapted.path / "epoch-2", adapted),
    ]
    assert found["comparison"].rows[2][1].location == "a/b"
    assert found["classifier"].settings.learning_rate == 1e-3


def test_a_preset_s_model_wins_over_the_adapted_one(tmp_path):
    text = "[pretrain]\n[ner]\ndata = 'x'\n"
    assert stages(tmp_path, text)["tagger"].model.typed == "adapted"
    tagger = stages(tmp_path, text + "preset = 'DisTEMIST-mBERT'\nepochs = 2")["tagger"]
    assert ("multilingual" in tagger.model.location, tagger.settings.epochs) == (True, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[pretrian]", "Did you mean 'pretrain'"),
        ("[pretrain]\nlearningrate = 1", r"\[pretrain\].*Did you mean 'learning_rate'"),
        ("[export]\npresets = 'a'", "Did you mean 'preset'"),
        ("[export]\npreset = 'medabert'", "Did you mean 'meda-bert'"),
        ("[export]\nformat = 'shard'", "format: 'shard' is not known. Did you mean 'shards'"),
        ("[crawl]\nsource = ['medicin']", "Did you mean 'sources'"),
        ("[crawl]\nsources = 'netdoctor'", "Did you mean 'netdoktor'"),
        ("[sources.netdoktor]\nlicense = 'a'", "Did you mean 'licence'"),
        ("[[import]]\npath = 'a'\nsource = 'a'", "Did you mean 'paths'"),
        ("[[embed]]\n[[embed]]\nnmae = 'a'", r"\[\[embed\]\] number 2.*Did you mean 'name'"),
        ("[embed]\nbenchmark = 'a'", "Did you mean 'benchmarks'"),
        ("[ner]\ndat = 'a'", "Did you mean 'data'"),
        ("[ner]\ndata = 'a'\npredicts = 'b'\nscore = 'c'", "Did you mean 'predict'"),
        ("[compare]\ndata = 'a'\nmodel = 'b'", "Did you mean 'models'"),
        ("[clean]\nray = 'auto'", "move 'ray' above"),
        ("[export.spaced]", r"write \[\[export\]\] above each"),
        ("[pretrain]\nepochs = 'ti'", r"\[pretrain\]: Expected `int.*`epochs`"),
        ("[pretrain]\nepochs = 0", r"\[pretrain\]: epochs must be above 0"),
        ("[[import]]\npaths = ['a']", "missing required field `source`"),
        ("[[import]]\npaths = '.'\nsource = 'a'", "would import the last one's exports"),
        ("[classify]", 'data = "FOLDER"'),
        ("[compare]\ndata = 'a'", "name the models"),
        ("[[clean]]", r"write clean once"),
        ("out = ", "not valid TOML"),
        ("embed = 3", "must be a table"),
        ("[export]\nname = '../a'", "only letters"),
        ("[[export]]\n[[export]]", "two stages are named 'text'"),
        ("export.name = 'A'\nembed.name = 'a'", "two stages are named"),
        ("export = [{name = 'a'}, {name = 'b'}]\n[embed]", "one of: a, b"),
        ("export.name = 'spaced'\nembed.data = 'spced'", "no stage or path. Did you mean 'spaced'"),
        ("[pretrain]\nmodel = 'adapted'", "does not run before"),
        ("embed = {}\nner = {data = 'a', model = 'vectors'}", "embed stage 'vectors' cannot"),
        ("pretrain = [{}, {name = 'b'}]\nclassify.data = 'a'", "one of: adapted, b"),
        (
            "pretrain = {preset = 'meda-bert', epochs = 40}\n"
            "compare = {data = 'a', models = 'adapted/epoch-48'}",
            "keeps no 'epoch-48'. Choose from: epoch-16, epoch-32.",
        ),
        ("embed.name = 'mine'\nclassify = {data = 'a', model = 'mine'}", "both a stage and a path"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    (tmp_path / "mine").mkdir()
    with pytest.raises(UserError, match=message):
        project(tmp_path, text)
