import json
import re

from tests.builders import document, store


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

    (stats,) = re.findall(r"meda serve --db '(.*?)'", output)
    assert "netdoktor" in meda("stats", "--db", stats).stdout
    again = meda("demo", "--out", "min demo")
    assert "has been crawled" in again.stdout
    assert "Training" not in again.stderr
    assert "not from the demo" in meda("demo", "--out", ".", status=1).stderr


def test_the_sample_is_never_mixed_with_a_corpus(meda, tmp_path, database, database_url):
    corpus_only = ("--until", "clean", "--db", database_url)
    assert "netdoktor: 16 kept" in meda("demo", *corpus_only).stdout
    assert "crawl: up to date" in meda("demo", "--out", "another", *corpus_only).stdout
    (tmp_path / "meda.toml").write_text("[export]")
    assert "made-up text" in meda("run", "--db", database_url, status=1).stderr
    store(database, document("mit", "Min egen tekst."))
    assert "holds other text" in meda("demo", *corpus_only, status=1).stderr
