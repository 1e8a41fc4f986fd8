"""The tagger here is no model, so each refusal comes before one is loaded."""

import pytest
from typer.testing import CliRunner

from meda.commands.ner import app
from meda_core.errors import UserError

FILES = {
    "cases/a.txt": "astma",
    "cases/a.ann": "",
    "test/text_files/a.txt": "astma",
    "test/mentions.tsv": "gold",
    "texts.jsonl": '{"text": "astma"}',
    "broken.jsonl": '{"text": "astma"}\n{"text"',
    "tagger/metrics.jsonl": "{}",
    "other/metrics.jsonl": "{}",
}


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("texts.jsonl --out cases/../texts.jsonl --overwrite", "which is read"),
        ("cases --out cases --overwrite", "which is read"),
        ("cases --out link --overwrite", "which is read"),
        ("cases/a.txt --out cases --overwrite", "which is read"),
        ("test --out test/mentions.tsv --overwrite", "which is read"),
        ("cases --out tagger/metrics.jsonl --overwrite", "which is read"),
        ("cases --with other --out other/metrics.jsonl --overwrite", "which is read"),
        ("cases --out texts.jsonl", "add --overwrite"),
        ("cases --out new.csv", "names no format"),
        ("gone --out texts.jsonl --overwrite", "There is no gone"),
        ("broken.jsonl --out new.tsv", "line 2"),
        ("cases --out cases/new.tsv", "holds no finished model"),
    ],
)
def test_predict_refuses_early_and_changes_nothing(tmp_path, monkeypatch, arguments, problem):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    (tmp_path / "link").symlink_to("cases")
    with pytest.raises(UserError, match=problem):
        CliRunner().invoke(app, ["predict", "tagger", *arguments.split()], catch_exceptions=False)
    assert {name: (tmp_path / name).read_text() for name in FILES} == FILES
