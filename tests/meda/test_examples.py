"""The papers' settings files, as `meda init` writes them, on tiny stand-in data and models."""

import json
import re
import shutil
from pathlib import Path

import pytest

from crawler.catalogue import SOURCES
from meda.commands.project import Example
from meda.loopback import serve_folder
from meda_core.base_models import MEDA_BERT_BASE, MULTILINGUAL_BASE
from tests.builders import SAMPLE, sentences
from tests.meda.projects import project, ran, run

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name):
    return (EXAMPLES / f"{name}.toml").read_text()


def with_keys(text, **tables):
    """Each table's keys are added to it, in place of any that it has."""
    for name, keys in tables.items():
        for key in re.findall(r"(?m)^(\w+) =", keys):
            text = re.sub(rf"(?ms)(^\[+{name}\]+\n[^\[]*?)^{key} = (\[.*?\]|[^\n]*)\n", r"\1", text)
        text = re.sub(rf"(?m)^\[+{name}\]+\n", rf"\g<0>{keys}\n", text)
    return text


@pytest.mark.parametrize("name", list(Example))
def test_init_writes_each_example(meda, tmp_path, name):
    assert {file.stem for file in EXAMPLES.iterdir()} == set(Example)
    meda("init", "--example", name)
    assert (tmp_path / "meda.toml").read_text() == example(name)


def test_the_examples_have_the_papers_settings(tmp_path):
    found = {stage.name: stage for stage in project(tmp_path, example("meda-bert")).stages}
    assert " ".join(found) == "crawl books clean shards text meda-bert meda-we comparison"
    assert (found["shards"].model.location, found["text"].settings.spacing) == (
        MEDA_BERT_BASE,
        True,
    )
    assert (found["meda-bert"].settings.batch_size, found["meda-bert"].settings.epochs) == (
        4032,
        48,
    )
    table = found["comparison"]
    assert (len(table.rows), len(table.data), len(table.settings.grid("a"))) == (6, 4, 15)
    tagger, _, _, grid = project(tmp_path, example("distemist-mbert")).stages
    assert (tagger.model.location, tagger.settings.epochs) == (MULTILINGUAL_BASE, 7)
    assert len(grid.settings.grid("a")) == 9


def test_every_source_of_meda_bert_has_somewhere_to_begin(tmp_path):
    """A dry run sends no request."""
    (tmp_path / "addresses").mkdir()
    for name in re.findall(r"addresses/(\w+)\.txt", example("meda-bert")):
        (tmp_path / f"addresses/{name}.txt").write_text(f"https://{SOURCES[name].hosts[0]}/a")
    text = example("meda-bert").replace("#contact", "contact")
    assert "would run" in run(tmp_path, text, only=["crawl"], dry_run=True)


def test_meda_bert_runs_from_its_sources_to_table_3(tmp_path, model_of):
    (tmp_path / "books").mkdir()
    (tmp_path / "books/bog.txt").write_text("\n".join(sentences()[:20]))
    (tmp_path / "pairs.tsv").write_text("og\tat\t1\nen\tet\t9\nog\ten\t3\n")
    shutil.copytree(SAMPLE / "sentences", tmp_path / "labelled/bleeding")
    (tmp_path / "general.vec").write_text("2 2\nog 1 0\nat 0 1\n")
    text = example("meda-bert").replace(MEDA_BERT_BASE, str(model_of()))
    with serve_folder(SAMPLE / "site") as address:
        text = with_keys(
            text.replace("cc.da.300.bin", "general.vec"),
            crawl='sources = ["netdoktor"]',
            export='row_length = 32\nsources = "books"',
            pretrain=f'model = "{model_of()}"',
            embed='dimensions = 8\nepochs = 1\nmin_count = 1\nbenchmarks = "pairs.tsv"',
            compare='data = "labelled/bleeding"\nseeds = 1\nmax_steps = 1\n'
            "learning_rates = 1e-3\nlstm_learning_rates = 1e-3",
        )
        text += f'[sources.netdoktor]\nbase_url = "{address}"'
        output = run(tmp_path, text)
    assert "netdoktor: 16 kept" in output
    (column,) = json.loads((tmp_path / "output/comparison/results.json").read_text())["data_sets"]
    rows = ["LSTM+General-WE", "LSTM+MeDa-WE", "BERT", *(f"MeDa-BERT_{n}" for n in (16, 32, 48))]
    assert list(column["models"])[1:] == rows
    assert (
        json.loads((tmp_path / "output/meda-we-scores.json").read_text())[0]["kind"] == "similarity"
    )
    assert ran(run(tmp_path, text)) == {}
    (tmp_path / "pairs.tsv").write_text("og\tat\t2\nen\tet\t1\nog\ten\t3\n")
    assert ran(run(tmp_path, text)) == {"meda-we-scores": "pairs.tsv changed"}


def test_distemist_runs_to_its_scores_and_grid_without_a_database(tmp_path, model_of):
    for split, texts in {"train": sentences()[:8], "test": sentences()[8:10]}.items():
        (folder := tmp_path / "distemist" / split / "text_files").mkdir(parents=True)
        rows = ["filename\tmark\tlabel\toff0\toff1\tspan"]
        for number, text in enumerate(texts):
            (folder / f"{split}{number}.txt").write_text(text)
            word = text.split()[0]
            rows.append(f"{split}{number}\tT1\tENFERMEDAD\t0\t{len(word)}\t{word}")
        folder.with_name("mentions.tsv").write_text("\n".join(rows))
    text = with_keys(
        example("distemist-mbert"),
        ner=f'model = "{model_of()}"',
        compare=f'models = "{model_of()}"\nepochs = [1, 2]\nlearning_rates = 5e-3',
    )
    assert list(ran(run(tmp_path, text))) == ["tagger", "tagger-mentions", "tagger-scores", "grid"]
    assert "f1" in json.loads((tmp_path / "output/tagger-scores.json").read_text())
    assert (tmp_path / "output/grid/report.html").exists()
    assert not list(tmp_path.glob("meda.db*"))

    mentions = tmp_path / "output/tagger-mentions.tsv"
    mentions.write_text(corrected := mentions.read_text() + "test0\tT99\tENFERMEDAD\t0\t1\tx\n")
    (folder / "new.txt").write_text(sentences()[11])
    assert "tagger" not in ran(run(tmp_path, text, only=["ner"]))
    assert mentions.with_stem("tagger-mentions.1").read_text() == corrected
