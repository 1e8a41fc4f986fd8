import json
import subprocess
import sys

import pytest

from tests.builders import SAMPLE, words


def without(modules, *arguments, cwd):
    """Runs meda as on a host that lacks `modules`."""
    program = f"import sys; sys.modules.update(dict.fromkeys({modules})); from meda.cli import main"
    command = [sys.executable, "-c", f"{program}; main()", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def test_import_clean_stats_and_export(meda, tmp_path, database_url, monkeypatch):
    monkeypatch.setenv("MEDA_DB", database_url)
    line = " ".join(words(10, 0))
    record = {"text": f"Tag 2,5 mg.\n{line}\n{line}", "retrieved_at": "2022-10-03"}
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    assert "1 new" in meda("import", "a.jsonl", "--source", "bøger", "--licence", "CC0").stdout
    assert "3 paragraphs are counted but not yet cleaned" in meda("stats").stderr
    meda("export", "out", "--format", "jsonl", "--validation-share", 0)
    assert json.loads((tmp_path / "out/train.jsonl").read_bytes())["text"] == f"Tag 2,5 mg.\n{line}"
    assert meda("clean").stdout == "Nothing new to clean.\n"
    assert meda("stats").stdout.splitlines()[:3] == [
        "Source  Date retrieved  Documents  Paragraphs  Dropped  Tokens",
        "bøger   2022-10-03              1           2        1      16",
        "Total                           1           2        1      16",
    ]
    assert json.loads(meda("stats", "--json").stdout) == {
        "sources": [
            {
                "source": "bøger",
                "first_retrieved": "2022-10-03",
                "last_retrieved": "2022-10-03",
                "licences": ["CC0"],
                "documents": 1,
                "paragraphs": 2,
                "tokens": 16,
                "dropped": {"duplicate": 1},
                "not_cleaned": 0,
                "masks": {},
                "language": "da",
            }
        ],
        "total": {"documents": 1, "paragraphs": 2, "tokens": 16},
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("import mangler.txt --source a", "There is no file or folder mangler.txt"),
        ("export out", "There is no corpus"),
        ("export out --preset medabert", "Choose from: meda-bert"),
        ("clean --similarity 8", "similarity must be between"),
        ("run", "Write one with `meda init`"),
        ("pretrain . --out out --batch-size 0", "batch_size must be above 0"),
        ("pretrain . --out out", "is not an export"),
    ],
)
def test_a_mistake_gets_one_message(meda, arguments, message):
    result = meda(*arguments.split(), status=1)
    assert message in result.stderr.splitlines()[-1]
    assert result.stdout == ""


def test_looking_at_no_corpus_shows_an_empty_one_and_creates_nothing(meda, tmp_path):
    assert json.loads(meda("stats", "--json").stdout)["total"]["documents"] == 0
    assert meda("clean").stdout == "Nothing new to clean.\n"
    assert list(tmp_path.iterdir()) == []


def test_training_runs_without_the_corpus_libraries(tmp_path, model_of, shards_of):
    absent = ["scrapy", "sqlalchemy", "alembic", "selectolax", "msgspec", "datasketch", "xxhash"]
    model, common = model_of(), ("--max-steps", 2, "--device", "cpu")
    for arguments in (
        ("pretrain", shards_of(model), "--model", model, "--preset", "meda-bert", "--out", "a"),
        ("classify", "train", SAMPLE / "sentences", "--model", "a", "--out", "b"),
    ):
        result = without(absent, *arguments, *common, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    assert json.loads((tmp_path / "a/run.json").read_text())["batch_size"] == 4032
    assert json.loads((tmp_path / "b/results.json").read_text())["test"]["examples"] == 30


def test_shards_need_no_torch_and_training_names_the_extra(meda, tmp_path, model_of):
    meda("import", SAMPLE / "site/robots.txt", "--source", "a")
    arguments = ("export", "shards", "--format", "shards", "--tokenizer", model_of())
    result = without(["torch"], *arguments, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    result = without(["torch"], "pretrain", "shards", "--out", "out", cwd=tmp_path)
    assert (result.returncode, "needs the train extra" in result.stderr) == (1, True)


def test_help_loads_no_heavy_library(tmp_path):
    result = without(["numpy", "scrapy", "sqlalchemy", "torch"], "--help", cwd=tmp_path)
    assert "pretrain" in result.stdout
