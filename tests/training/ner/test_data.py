import hashlib
import json
import subprocess
import sys

import pytest

from meda_core.errors import UserError
from tests.training.ner.test_formats import HEADER, save, spans
from training.ner.data import read_annotated, read_documents, read_mentions, read_texts


def read(path, share=0.25):
    return read_annotated(path, validation_share=share)


def names(documents):
    return [document.name for document in documents]


def layout(texts, table, *documents):
    rows = "".join(f"{name}\tT1\tD\t0\t4\tasma\n" for name in documents)
    return {f"{texts}/{name}.txt": f"asma {name}" for name in documents} | {table: HEADER + rows}


def lines(*texts):
    rows = (
        {"id": f"d{n}", "text": text, "spans": [[0, 4, "D"]] * text.lower().startswith("asma")}
        for n, text in enumerate(texts)
    )
    return "\n".join(map(json.dumps, rows))


def by_hash(count):
    return sorted(
        (f"d{n}" for n in range(count)), key=lambda n: hashlib.sha256(n.encode()).digest()
    )


@pytest.mark.parametrize(
    ("texts", "table"),
    [
        ("{}/text_files", "{}/mentions.tsv"),
        ("{}_annotated/text_files", "{}_annotated/subtrack1_entities/subtrack1_mentions.tsv"),
        ("{}/txt", "{}/gold.tsv"),
        ("{}", "{}/gold.tsv"),
        ("{}", "{}.tsv"),
        ("text_files", "corpus-{}.tsv"),
        ("text_files", "{}/gold.tsv"),
        ("corpus/{}/text_files", "corpus/{}/mentions.tsv"),
    ],
)
def test_parts_are_found_by_their_names(tmp_path, texts, table):
    for part, documents in (("Training", "ba"), ("dev", "c"), ("test", "d")):
        save(tmp_path, layout(texts.format(part), table.format(part), *documents))
    save(tmp_path, {"SOURCE.md": "", ".DS_Store": ""})
    data = read(tmp_path)
    assert [names(data.train), names(data.validation), names(data.test)] == [
        ["a", "b"],
        ["c"],
        ["d"],
    ]
    assert data.types == ["D"]
    with pytest.raises(UserError, match="has several parts"):
        read_documents(tmp_path)


def test_other_tables_are_never_taken_for_gold(tmp_path):
    table = "subtrack1_entities/distemist_subtrack1_training_mentions.tsv"
    files = layout("text_files", table, "a", "b") | {"text_files/none.txt": "sano"}
    other = HEADER + "none\tT1\tD\t0\t4\tsano\n"
    save(tmp_path / "a", files | {"subtrack2_linking/codes.tsv": other})
    for path in (tmp_path / "a", tmp_path / "a" / table):
        assert [len(d.mentions) for d in read_documents(path)] == [1, 1, 0]
    assert read_mentions(tmp_path / "a")["none"] == []
    save(tmp_path / "b", layout("text_files", "gold.tsv", "a") | {"guesses.tsv": other})
    with pytest.raises(UserError, match="several tables of mentions"):
        read(tmp_path / "b")


@pytest.mark.parametrize(("share", "count"), [(0.25, 25), (0.07, 7), (0.001, 1), (0.999, 99)])
def test_validation_has_the_names_with_the_lowest_hashes(tmp_path, share, count):
    data = read(save(tmp_path, {"d.jsonl": lines(*(f"asma {n}" for n in range(100)))}), share)
    assert set(names(data.validation)) == set(by_hash(100)[:count])
    assert (len(data.train), data.test) == (100 - count, [])


def test_equal_texts_stay_in_one_split(tmp_path):
    data = read(save(tmp_path, {"d.jsonl": lines(*["asma a", "ASMA  a", "asma b", "asma b"] * 2)}))
    assert len(data.train) == len(data.validation) == 4
    assert len({document.text[-1] for document in data.validation}) == 1


@pytest.mark.parametrize("annotated", [slice(0, 2), slice(6, 8), slice(0, 1)])
def test_both_splits_get_a_mention_where_they_can(tmp_path, annotated):
    chosen = by_hash(8)[annotated]
    texts = (f"{'asma' if f'd{n}' in chosen else 'sano'} {n}" for n in range(8))
    data = read(save(tmp_path, {"d.jsonl": lines(*texts)}))
    assert data.validation
    assert (len(spans(data.train)), len(spans(data.validation))) == (1, len(chosen) - 1)


def test_a_text_stays_only_in_its_latest_split(tmp_path):
    parts = {
        "train.jsonl": lines("asma a", "asma b", "\ufeffAsma\r\nc"),
        "val.jsonl": lines("asma b", "asma d"),
        "test.jsonl": lines("asma c", "asma d"),
    }
    data = read(save(tmp_path, parts))
    assert [d.text for d in data.train + data.validation] == ["asma a", "asma b"]
    assert "Texts of train that are also in test: 1. They stay only in test." in data.notes


def test_only_long_conll_sentences_count_as_leaks(tmp_path):
    def conll(*sentences):
        rows = ([f"{w} {'B-D' if w == 'gigt' else 'O'}\n" for w in s.split()] for s in sentences)
        return "\n".join(map("".join, rows))

    long = "Hun har haft gigt i mange år"
    parts = {
        "x.train": conll("Ja", long, "Ingen gigt"),
        "x.testa": conll("Nej", "Ingen gigt", long),
    }
    data = read(save(tmp_path, parts))
    assert [document.text for document in data.train] == ["Ja", "Ingen gigt"]
    assert spans(data.train) == [("gigt", "D")]
    assert "Sentences of train that are also in validation: 1." in " ".join(data.notes)


def test_the_notes_count_what_was_done(tmp_path):
    ann = "T1\tD 0 4\tasma\nT2\tD 0 4\tasma\nT3\tD 0 4;7 10\tasma tos\n"
    files = {"train/a.txt": "\ufeffasma y tos", "train/a.ann": ann, "train/raw.txt": "x"}
    data = read(save(tmp_path, files | {"dev/b.txt": "gota", "dev/b.ann": "T1\tX 0 4\tgota"}))
    assert [note.split(". ")[0] for note in data.notes] == [
        "Read: train from train, validation from dev.",
        "Documents whose offsets count a byte order mark or line endings in another way than "
        "their text has them: 1",
        "Discontinuous mentions: 1",
        "Mentions that repeat another: 1",
        "Texts without an .ann file: 1",
        "Mentions in train that overlap a longer one: 1 of 2",
        "Types in validation that train lacks, which count as missed: X (1).",
    ]
    save(tmp_path, {"dev/b.ann": "T1\tD 0 4\tgota"})
    assert read(tmp_path).checksum() == read(tmp_path).checksum() != data.checksum()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"d.jsonl": lines("asma")}, "only one text"),
        ({"d.jsonl": lines("sano", "bien")}, "has no mentions"),
        ({"a.txt": "asma"}, "has no annotations"),
        ({"train.jsonl": lines("asma"), "test.jsonl": lines("asma")}, "also in the validation or"),
        ({"data.jsonl": lines("asma"), "test.jsonl": lines("asma")}, "no train part"),
        ({"train1.jsonl": lines("asma"), "train2.jsonl": lines("asma")}, "several train parts"),
        ({"a.ann": "T1\tD 0 4\tasma"}, "there is no a.txt"),
    ],
)
def test_data_that_cannot_be_learnt_from_is_refused(tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        read(save(tmp_path, files))


def test_reading_needs_no_heavy_library():
    code = "import sys, training.ner.data; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "scrapy", "sqlalchemy", "msgspec", "xxhash"}.intersection(loaded)


def test_the_public_data_sets(real_data):
    data = read(real_data / "distemist")
    assert list(map(len, (data.train, data.validation, data.test))) == [562, 188, 250]
    assert [len(spans(data.train + data.validation)), len(spans(data.test))] == [8065, 2598]
    assert len(list(read_texts(real_data / "distemist"))) == 1000
    brat = read_documents(real_data / "ner_formats/brat")
    assert (len(spans(brat)), sum(d.text[0] == "\ufeff" for d in brat)) == (912, 5)
    conll = read(real_data / "ner_formats/conll")
    assert conll.types == ["LOC", "ORG", "PER"]
    assert (len(spans(conll.validation)), conll.validation[0].text[-5:]) == (379, " fra?")
