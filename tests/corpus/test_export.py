import json
import shutil
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus.cleaning import clean
from corpus.export import excerpt, shards
from corpus.export.folder import export
from corpus.export.packing import RowPacker
from corpus.settings.cleaning import CleanSettings
from corpus.settings.export import EXPORT_PRESETS, ExportSettings, Format
from db.database import Database
from meda_core.errors import UserError
from meda_core.manifest import Manifest
from meda_core.tokenizer import TextEncoder
from tests.builders import document, sentences, store

CLS, SEP, PAD = 101, 102, 103
TEXT_FORMATS = (Format.JSONL, Format.PARQUET, Format.TXT)
THEN = datetime(2022, 10, 3, 12)
LONG = "Tal med lægen hvis du har smerter i brystet eller svært ved at trække vejret"
NEAR = f"{LONG} igen"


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
    rows = []
    for start in range(0, len(documents), 2):
        batch = documents[start : start + 2]
        texts = [ids for one in batch for ids in one]
        ids = np.array([token for ids in texts for token in ids], np.uint32)
        rows += packer.add(ids, np.array(list(map(len, texts)), int), map(len, batch)).tolist()
    return rows + packer.finish().tolist()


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
    assert "| kilde | 2022-10-03 | 1 | 2 | 1 | 16 |" in card
    assert "| kilde | duplicate | 1 |" in card
    assert "This is not anonymisation" in card
    assert "**Restricted.** No licence is stated for the text from kilde." in card


def test_datasets_opens_each_text_format(tmp_path, monkeypatch):
    from datasets import load_dataset

    monkeypatch.setattr(excerpt, "TOKENS_PER_BATCH", 50)
    loaded = {}
    with Database(f"sqlite:///{tmp_path}/meda.db") as database:
        for format in TEXT_FORMATS:
            exported(database, tmp_path / format, *pages(100), format=format)
            loaded[format] = load_dataset(str(tmp_path / format), cache_dir=str(tmp_path / "cache"))
    for split in ("train", "validation"):
        expected = records(tmp_path / f"jsonl/{split}.jsonl")
        texts = [record["text"] for record in expected]
        assert list(loaded["jsonl"][split]["text"]) == texts
        assert loaded["parquet"][split].to_list() == expected
        assert list(loaded["txt"][split]["text"]) == "\n\n".join(texts).split("\n")


def test_the_same_corpus_gives_the_same_bytes_in_any_order_and_database(database, tmp_path):
    corpus = [*pages(50), document("længst", NEAR, source="anden", retrieved_at=THEN)]
    with Database(f"sqlite:///{tmp_path}/other.db") as other:
        for format in TEXT_FORMATS:
            settings = {"format": format, "sources": ("kilde",), "overwrite": True}
            exported(database, tmp_path / "one", *corpus, **settings)
            exported(other, tmp_path / "two", *reversed(corpus), **settings)
            assert content(tmp_path / "one") == content(tmp_path / "two")


def test_chosen_sources_come_out_as_if_there_were_no_others(database, tmp_path):
    def page(source, number, *lines):
        return document(f"side/{number}", *lines, source=source, retrieved_at=THEN)

    chosen = [page("a", 1, "Hoste", LONG), page("a", 2, LONG), page("b", 3, "Feber", NEAR, NEAR)]
    outside = page("c", 4, f"{NEAR} senere")
    summary = exported(database, tmp_path / "some", outside, *chosen, sources=("b", "a"))
    with Database(f"sqlite:///{tmp_path}/other.db") as other:
        alone = exported(other, tmp_path / "alone", *chosen)
    assert NEAR in (tmp_path / "some/train.jsonl").read_text()
    assert summary.manifest.files["train.jsonl"] == alone.manifest.files["train.jsonl"]
    assert summary.manifest.dropped == alone.manifest.dropped
    assert exported(database, tmp_path / "some", sources=("a", "b")).was_up_to_date


def test_a_licence_is_chosen_in_any_letter_case_and_the_card_follows(database, tmp_path):
    store(database, document("fri", LONG, licence="CC0 ÅBEN"), document("lukket", NEAR))
    summary = exported(database, tmp_path / "fri", licences=("cc0 åben",), validation_share=0)
    assert [record["text"] for record in records(tmp_path / "fri/train.jsonl")] == [LONG]
    assert summary.manifest.licences == {"kilde": ["CC0 ÅBEN"]}
    assert "Restricted" not in (tmp_path / "fri/README.md").read_text()
    assert exported(database, tmp_path / "ufri", licences=("None",)).manifest.restricted_sources


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sources": ("a", "Bb")}, "no source 'Bb'. Choose from: a, b"),
        ({"licences": ("CC",)}, "licence 'CC'. Choose from: 'none', 'CC0'"),
        ({"sources": ("a",), "licences": ("CC0",)}, "None of the chosen sources"),
    ],
)
def test_a_choice_that_finds_nothing_is_an_error(database, tmp_path, settings, message):
    store(database, document("1", LONG, source="a"), document("2", "X", source="b", licence="CC0"))
    with pytest.raises(UserError, match=message):
        exported(database, tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


def test_overlapping_text_is_left_out_and_no_duplicate_takes_its_place(database, tmp_path):
    test_set = tmp_path / "journal-jensen.csv"
    test_set.write_text("text\nHar smerter i brystet.\n")
    corpus = [document("a", "Hoste", LONG), document("b", LONG), document("c", NEAR, source="ude")]
    settings = {"evaluation_sets": (str(test_set),), "sources": ("kilde",), "validation_share": 0}
    summary = exported(database, tmp_path / "out", *corpus, **settings)
    assert [record["text"] for record in records(tmp_path / "out/train.jsonl")] == ["Hoste"]
    assert str(summary).endswith("overlap the evaluation sets: 1.")
    assert b"jensen" not in b"".join(content(tmp_path / "out").values())
    assert exported(database, tmp_path / "out", **settings).was_up_to_date
    test_set.write_text("text\nNoget helt andet.\n")
    with pytest.raises(UserError, match="holds another export"):
        exported(database, tmp_path / "out", **settings)


def test_an_export_of_format_version_1_is_recognised(database, tmp_path):
    exported(database, tmp_path / "out", *pages(2))
    fields = json.loads((tmp_path / "out/manifest.json").read_bytes())
    del fields["dropped"]
    old = {"validation_share": 0.05, "split_by": "document", "spacing": False}
    fields["settings"] = old | {"format": "jsonl", "keep_duplicates": False}
    (tmp_path / "out/manifest.json").write_text(json.dumps(fields | {"format_version": 1}))
    assert exported(database, tmp_path / "out").was_up_to_date
    assert not exported(database, tmp_path / "out", *pages(3), overwrite=True).was_up_to_date


def test_the_command_makes_shards_without_loading_torch(meda, tmp_path, model_of, monkeypatch):
    with Database(f"sqlite:///{tmp_path}/meda.db") as database:
        settings = {"format": Format.SHARDS, "tokenizer": str(model_of())}
        expected = exported(database, tmp_path / "here", *pages(9), **settings).manifest
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    result = meda("export", "out", "--tokenizer", model_of())
    assert "transformers." in result.stderr and " torch.nn" not in result.stderr
    assert " scipy." not in result.stderr and " pandas." not in result.stderr
    assert Manifest.read(tmp_path / "out") == expected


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
    assert [token for row in rows for token in row if token < CLS] == tokens
    assert all(len(row) == length and row[0] == CLS for row in rows)
    assert all(row[-1] == SEP and PAD not in row for row in rows[:-1])


def test_shards_hold_the_tokens_of_the_text_export(database, tmp_path, model_of, monkeypatch):
    monkeypatch.setattr(shards, "TOKENS_PER_SHARD", 320)
    monkeypatch.setattr(excerpt, "TOKENS_PER_BATCH", 150)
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
    settings |= {"keep_duplicates": True}
    summary = exported(database, tmp_path / "out", page, validation_share=0, **settings)
    assert summary.manifest.counts["train"] == {
        "documents": 1,
        "paragraphs": 5,
        "tokens": 30,
        "rows": 1,
        "repeated_rows": 4,
    }


def test_the_papers_preset_drops_no_paragraph(database, tmp_path):
    english = "The patient should be told about the risk of bleeding before the treatment."
    documents = [document(f"side/{n}", f"{n}", LONG, english, "***", "© Siden") for n in range(3)]
    usual = exported(database, tmp_path / "usual", *documents).manifest
    assert set(usual.dropped["kilde"]) == {"boilerplate", "debris", "duplicate", "wrong_language"}
    paper = exported(database, tmp_path / "paper", **EXPORT_PRESETS["meda-bert"]).manifest
    assert sum(sizes["paragraphs"] for sizes in paper.counts.values()) == 15
    assert not paper.dropped


def test_the_export_that_a_killed_one_had_replaced_does_not_stay_hidden(database, tmp_path):
    store(database, document("a", "Kvalme"))
    clean(database, CleanSettings())
    export(database, tmp_path / "out", ExportSettings())
    with pytest.MonkeyPatch.context() as killed:
        killed.setattr("shutil.rmtree", lambda *_, **__: None)
        export(database, tmp_path / "out", ExportSettings(spacing=True), overwrite=True)
    assert list(tmp_path.glob(".*/*/train.jsonl"))
    assert export(database, tmp_path / "out", ExportSettings(spacing=True)).was_up_to_date
    assert not list(tmp_path.glob(".*"))


def test_an_export_says_when_text_has_arrived_since_cleaning(database, tmp_path, caplog):
    store(database, document("a", "Kvalme"))
    clean(database, CleanSettings())
    export(database, tmp_path / "whole", ExportSettings())
    assert "may lack" not in caplog.text
    store(database, document("b", "Hoste"))
    export(database, tmp_path / "partial", ExportSettings())
    assert "may lack" in caplog.text


@pytest.mark.parametrize("full", ["train-00000.npy", "tokenizer/tokenizer.json"])
def test_a_full_disk_is_named_as_the_cause_in_shards(tmp_path, model_of, full):
    (tmp_path / "tokenizer").mkdir()
    (tmp_path / full).symlink_to("/dev/full")
    text = excerpt.Excerpt(None, "train", [LONG] * 500, [15] * 500)
    with pytest.raises(OSError, match="No space left"):
        shards.write_shards(tmp_path, [text], TextEncoder(str(model_of())), ExportSettings())


def test_no_e_mail_address_leaves_in_a_documents_address(database, tmp_path):
    urls = ["https://a.dk/?fra=anne%40b.dk&s=2", "post/bo@c.dk/brev.txt", "https://a.dk/%40navn"]
    notes = [document(url, f"Side {n} handler om feber") for n, url in enumerate(urls)]
    exported(database, tmp_path / "out", *notes, validation_share=0)
    assert {each["url"] for each in records(tmp_path / "out/train.jsonl")} == {
        "https://a.dk/?fra=[EMAIL]&s=2",
        "post/[EMAIL]/brev.txt",
        "https://a.dk/%40navn",
    }
