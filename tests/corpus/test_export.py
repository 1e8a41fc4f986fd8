import json
import shutil
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus.cleaning import clean
from corpus.export import shards
from corpus.export.folder import export
from corpus.export.packing import RowPacker
from corpus.settings.cleaning import CleanSettings
from corpus.settings.export import EXPORT_PRESETS, ExportSettings, Format
from db.database import Database
from meda_core.errors import UserError
from meda_core.manifest import Manifest
from meda_core.tokenizer import TextEncoder
from tests.builders import document, sentences, store, words

CLS, SEP, PAD = -1, -2, -3
THEN = datetime(2022, 10, 3, 12)
LONG = " ".join(words(12, 0))


def exported(database, folder, *documents, overwrite=False, **settings):
    store(database, *documents)
    clean(database, CleanSettings())
    return export(database, folder, ExportSettings(**settings), overwrite=overwrite)


def records(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def content(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def pages(count):
    return [document(f"side/{n}", f"Side {n}", LONG, retrieved_at=THEN) for n in range(count)]


def pack(documents, length):
    packer = RowPacker(length, cls_id=CLS, sep_id=SEP, pad_id=PAD)
    return [row for one in documents for row in packer.add_document(one)] + list(packer.finish())


def test_a_record_holds_a_documents_kept_paragraphs(database, tmp_path):
    page = document("https://a", "Sår", LONG, LONG, title="Om sår", retrieved_at=THEN)
    exported(database, tmp_path / "out", page, validation_share=0)
    assert sorted(content(tmp_path / "out")) == ["README.md", "manifest.json", "train.jsonl"]
    assert records(tmp_path / "out/train.jsonl") == [
        {
            "id": f"{page.id:016x}",
            "source": "kilde",
            "url": "https://a",
            "title": "Om sår",
            "licence": "",
            "retrieved_at": "2022-10-03T12:00:00Z",
            "text": f"Sår\n{LONG}",
        }
    ]
    card = (tmp_path / "out/README.md").read_text()
    assert "| kilde | 2022-10-03 | 1 | 2 | 1 | 13 |" in card
    assert "**Restricted.** No licence is stated for the text from kilde." in card


def test_datasets_opens_the_export(database, tmp_path):
    from datasets import load_dataset

    counts = exported(database, tmp_path / "out", *pages(100)).manifest.counts
    loaded = load_dataset(str(tmp_path / "out"), cache_dir=str(tmp_path / "cache"))
    assert loaded.num_rows == {
        split: counts[split]["documents"] for split in ("train", "validation")
    }


def test_the_same_corpus_gives_the_same_bytes_in_any_order_and_database(database, tmp_path):
    exported(database, tmp_path / "one", *pages(50))
    with Database(f"sqlite:///{tmp_path}/other.db") as other:
        exported(other, tmp_path / "two", *reversed(pages(50)))
    assert content(tmp_path / "one") == content(tmp_path / "two")


def test_the_validation_split_stays_as_the_corpus_grows(database, tmp_path):
    def held_out(name, count):
        exported(database, tmp_path / name, *pages(count))
        return {record["url"] for record in records(tmp_path / name / "validation.jsonl")}

    small, large = held_out("small", 200), held_out("large", 1000)
    assert small == large & {page.url for page in pages(200)}
    assert 30 <= len(large) <= 70


def test_nothing_is_overwritten_unasked_and_a_users_file_never(database, tmp_path):
    out = tmp_path / "out"
    exported(database, out, *pages(2))
    assert exported(database, out).was_up_to_date
    before = content(out)
    with pytest.raises(UserError, match="holds another export"):
        exported(database, out, *pages(3))
    assert content(out) == before
    assert not exported(database, out, overwrite=True).was_up_to_date
    (out / ".DS_Store").touch()
    assert exported(database, out).was_up_to_date
    for name in ("noter.txt", "README.md"):
        (out / name).write_text("mine")
        with pytest.raises(UserError, match=f"{name} is not part of an export"):
            exported(database, out, *pages(4), overwrite=True)
        assert (out / name).read_text() == "mine"
        (out / name).unlink()


def test_shards_are_not_up_to_date_once_the_tokenizer_has_changed(database, tmp_path, model_of):
    settings = {"format": Format.SHARDS, "tokenizer": str(tmp_path / "model"), "overwrite": True}
    for family in ("bert", "roberta"):
        shutil.copytree(model_of(family), tmp_path / "model", dirs_exist_ok=True)
        assert not exported(database, tmp_path / "out", *pages(2), **settings).was_up_to_date


def test_an_empty_corpus_makes_no_export(database, tmp_path):
    with pytest.raises(UserError, match="holds no text"):
        exported(database, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_papers_preset_spaces_keeps_duplicates_and_splits_by_paragraph(database, tmp_path):
    lines = [f"{number}mg/kg" for number in range(400)]
    page = document("a", *lines, LONG, LONG)
    exported(database, tmp_path / "out", page, **EXPORT_PRESETS["meda-bert"])
    train, validation = (
        records(tmp_path / f"out/{split}.jsonl")[0]["text"].split("\n")
        for split in ("train", "validation")
    )
    assert sorted(train + validation) == sorted([x.replace("/", " / ") for x in lines] + [LONG] * 2)
    assert 10 <= len(validation) <= 35


def test_rows_follow_the_paper():
    assert pack([[[1], [2, 3, 4, 5, 6]], [[7]]], 8) == [
        [CLS, 1, SEP, CLS, 2, 3, 4, SEP],
        [CLS, 5, 6, SEP, SEP, CLS, 7, SEP],
    ]


@given(st.lists(st.lists(st.lists(st.integers(0, 9), max_size=30))), st.integers(8, 20))
def test_packing_loses_no_token_and_pads_only_the_last_row(documents, length):
    rows = pack(documents, length)
    tokens = [token for one in documents for paragraph in one for token in paragraph]
    assert [token for row in rows for token in row if token >= 0] == tokens
    assert all(len(row) == length and row[0] == CLS for row in rows)
    assert all(row[-1] == SEP and PAD not in row for row in rows[:-1])


def test_shards_hold_the_tokens_of_the_text_export(database, tmp_path, model_of, monkeypatch):
    monkeypatch.setattr(shards, "TOKENS_PER_SHARD", 320)
    documents = [document(f"side/{n}", *sentences()[n::20]) for n in range(20)]
    exported(database, tmp_path / "text", *documents)
    model = str(model_of("roberta"))
    exported(database, tmp_path / "ids", format=Format.SHARDS, tokenizer=model, row_length=32)
    encoder, files = TextEncoder(model), sorted((tmp_path / "ids").glob("train-*.npy"))
    rows = np.concatenate([np.load(file, mmap_mode="r") for file in files])
    lines = [
        x for record in records(tmp_path / "text/train.jsonl") for x in record["text"].split("\n")
    ]
    assert len(files) > 1
    assert [token for token in rows.ravel() if token not in encoder.special_ids] == [
        token for ids in encoder.encode(lines) for token in ids
    ]
    manifest = Manifest.read(tmp_path / "ids")
    assert rows.shape == (manifest.counts["train"]["rows"], 32)
    assert manifest.tokenizer_fingerprint == encoder.fingerprint()


def test_repeated_rows_are_left_out(database, tmp_path, model_of):
    page = document("a", *["og og og og og og"] * 5)
    settings = {"format": Format.SHARDS, "tokenizer": str(model_of()), "row_length": 8}
    summary = exported(database, tmp_path / "out", page, validation_share=0, **settings)
    assert summary.manifest.counts["train"] == {
        "documents": 1,
        "paragraphs": 5,
        "tokens": 30,
        "rows": 1,
        "repeated_rows": 4,
    }
