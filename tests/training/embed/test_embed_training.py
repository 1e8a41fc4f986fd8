import json
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import chain

import fasttext
import numpy as np
import pyarrow as pa
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_model
from hypothesis import given
from hypothesis import strategies as st
from pyarrow.parquet import write_table

from corpus.cleaning import clean
from corpus.export.folder import export
from corpus.settings.cleaning import CleanSettings
from corpus.settings.export import ExportSettings, Format
from db.database import Database
from meda_core.errors import UserError
from meda_core.spacing import add_spacing
from tests.builders import document, store, words
from training.embed.job import OtherVectorsError, train_vectors
from training.embed.kernel import Model, Windows, learn
from training.embed.numbering import number_text
from training.embed.settings import Architecture, EmbedSettings
from training.embed.space import Space, unit
from training.embed.trainer import Sampler
from training.embed.vectors import load_vectors, words_of

TOPICS = [words(12, seed) for seed in range(4)]
_draw = random.Random(0)
LINES = [" ".join(_draw.choices(TOPICS[n % 4], k=12)) + " (Blod)." for n in range(400)]
SMALL = {"dimensions": 16, "epochs": 3, "subsample": 1, "threads": 1}


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(LINES), encoding="utf-8")
    return tmp_path / "text.txt"


@pytest.fixture
def train(tmp_path, text):
    def run(source=text, out="out", overwrite=False, **settings):
        chosen = EmbedSettings(**SMALL | settings)
        return train_vectors(source, tmp_path / out, chosen, overwrite=overwrite)

    return run


@pytest.mark.parametrize(
    "settings", [{}, {"threads": 3}, {"architecture": Architecture.SKIPGRAM}, {"max_ngram": 0}]
)
def test_vectors_learn_and_open_in_fasttext_and_gensim(train, tmp_path, settings):
    results = train(**settings)
    assert (results["words"], results["tokens"]) == (4 * 12 + 3, 400 * 15)
    space = Space(load_vectors(tmp_path / "out"))
    for topic in TOPICS:
        assert {word for word, _ in space.neighbours(topic[0], 5)} < set(topic)

    known = space.vectors.words
    asked = known + [TOPICS[0][0] + "ø"] * space.vectors.has_subwords
    ours = space.vectors.lookup(asked)
    path = str(tmp_path / "out/vectors.bin")
    np.testing.assert_allclose(load_facebook_model(path).wv[asked], ours, atol=1e-5)
    model = fasttext.load_model(path)
    theirs = np.array([model.get_word_vector(word) for word in asked])
    assert model.words == known
    np.testing.assert_allclose(unit(theirs), unit(ours.copy()), atol=1e-5)
    plain = KeyedVectors.load_word2vec_format(tmp_path / "out/vectors.vec")
    np.testing.assert_allclose(plain[known], ours[: len(known)], atol=1e-5)


def test_the_defaults_are_the_papers_and_fasttext_can_start_from_the_vec(meda, text, tmp_path):
    result = meda("embed", "train", text, "--out", "out")
    assert result.stdout == "Vectors of 300 dimensions for 51 words, from 6,000 tokens of text.\n"
    made = fasttext.load_model(str(tmp_path / "out/vectors.bin")).f.getArgs()
    assert (made.dim, made.epoch, made.ws, made.neg) == (300, 10, 5, 10)
    assert (made.model.name, made.minn, made.maxn) == ("cbow", 5, 5)
    assert made.bucket < 1000
    (tmp_path / "labelled").write_text("__label__a x\n__label__b y\n")
    vec = str(tmp_path / "out/vectors.vec")
    classifier = fasttext.train_supervised(
        str(tmp_path / "labelled"), dim=300, pretrainedVectors=vec, thread=1, verbose=0
    )
    assert set(TOPICS[0]) < set(classifier.words)
    assert classifier.predict("x")[0] == ("__label__a",)


def test_every_form_of_one_text_gives_the_same_vectors(train, tmp_path):
    documents = ["\n".join(LINES[start : start + 50]) for start in range(0, 400, 50)]
    write_table(pa.table({"text": [*documents, None]}), tmp_path / "a.parquet")
    (tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"text": d}) for d in documents))
    (tmp_path / "windows.txt").write_bytes("\r\n".join(LINES).encode("cp1252"))
    (tmp_path / "spaced.txt").write_bytes("\n".join(map(add_spacing, LINES)).encode("utf-16"))
    names = ["text.txt", "a.parquet", "a.jsonl", "windows.txt", "spaced.txt"]
    for name in names:
        train(tmp_path / name, f"{name}.out")
    assert len({load_vectors(tmp_path / f"{name}.out").identity() for name in names}) == 1


@pytest.mark.parametrize("form", [form for form in Format if form != Format.SHARDS])
def test_an_export_gives_its_train_split_and_its_restrictions(train, tmp_path, form):
    with Database(f"sqlite:///{tmp_path}/meda.db") as database:
        store(database, *(document(f"side/{n}", *LINES[n::20]) for n in range(20)))
        clean(database, CleanSettings())
        settings = ExportSettings(format=form, validation_share=0.3)
        manifest = export(database, tmp_path / "export", settings).manifest
    results = train(tmp_path / "export")
    assert results["tokens"] == 15 * manifest.counts["train"]["paragraphs"] < 6000
    assert results["corpus_checksum"] == manifest.corpus_checksum
    assert load_vectors(tmp_path / "out").restricted_sources == ["kilde"]
    assert "**Restricted.**" in (tmp_path / "out/README.md").read_text(encoding="utf-8")
    [file] = (tmp_path / "export").glob("train*")
    file.write_bytes(file.read_bytes().partition(b"\n")[2])
    with pytest.raises(UserError, match="missing or damaged"):
        train(tmp_path / "export", "again")


def test_lower_case_is_applied_again_at_lookup(train, tmp_path):
    train(lowercase=True)
    vectors = load_vectors(tmp_path / "out")
    assert "blod" in vectors.words
    np.testing.assert_array_equal(
        vectors.lookup(["BLOD", "BLODS"]), vectors.lookup(["blod", "blods"])
    )


def test_a_folder_is_only_replaced_on_request(train, text, tmp_path):
    first, file = train(), tmp_path / "out/vectors.bin"
    written = file.stat().st_mtime_ns
    assert train(threads=2) == first
    text.write_text("\n".join(LINES[1:]), encoding="utf-8")
    with pytest.raises(OtherVectorsError, match="differ in: epochs, text"):
        train(epochs=1)
    with pytest.raises(UserError, match="lower --min-count"):
        train(overwrite=True, min_count=1000)
    assert file.stat().st_mtime_ns == written
    assert train(overwrite=True)["tokens"] == first["tokens"] - 15
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(OtherVectorsError, match="lost part"):
        train()
    (tmp_path / "out/notes.txt").touch()
    with pytest.raises(UserError, match=r"notes\.txt is not from"):
        train(overwrite=True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "", "has 0 words"),
        ("a.txt", "blod\nsår\n" * 9, "No word had another beside it"),
        ("a.jsonl", '{"body": "blod"}', 'line 1: no "text"'),
        ("a.parquet", "blod", "Cannot read"),
        ("a.pdf", "%PDF", "meda import"),
    ],
)
def test_bad_text_is_refused_and_leaves_nothing(train, tmp_path, name, content, message):
    (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(UserError, match=message):
        train(tmp_path / name)
    assert {path.name for path in tmp_path.iterdir()} == {name, "text.txt"}


def test_a_long_rule_is_no_word(train, text):
    text.write_text(f" {'_' * 5000}\n".join(LINES), encoding="utf-8")
    assert train()["words"] == 51


def test_ctrl_c_ends_training_and_leaves_nothing(text, tmp_path):
    command = [sys.executable, "-m", "meda", "embed", "train", text, "--out=out", "--epochs=9999"]
    with subprocess.Popen([*command, "--subsample=1"], cwd=tmp_path, stderr=subprocess.PIPE) as run:
        while not (tmp_path / ".out.partial/new").exists() and run.poll() is None:
            time.sleep(0.05)
        time.sleep(1.5)
        run.send_signal(signal.SIGINT)
        assert b"Traceback" not in run.communicate(timeout=60)[1]
    assert run.returncode == 130
    assert list(tmp_path.iterdir()) == [text]


def draw(text, subsample):
    """The words that are kept, in the stretches that no window reaches out of."""
    vocabulary = np.flatnonzero(text.counts)
    sampler = Sampler(text, vocabulary, EmbedSettings(subsample=subsample, window=1000))
    words, firsts, ends = sampler.windows(text.rows, np.random.default_rng(0))
    assert all(firsts <= np.arange(len(words))) and all(np.arange(len(words)) < ends)
    starts = np.flatnonzero(firsts == np.arange(len(words)))
    parts = np.split(vocabulary[words], starts)[1:]
    assert list(ends[[*starts[1:] - 1, -1]] if parts else []) == list(np.cumsum([*map(len, parts)]))
    return [[text.words[number] for number in part] for part in parts]


@given(st.lists(st.text("aå1 .-_\xad\xa0\u030a\tﬁ\0", max_size=20), max_size=8))
def test_training_meets_the_words_that_lookup_is_given(lines):
    expected = list(map(words_of, lines))
    with tempfile.TemporaryFile() as scratch:
        text = number_text(lines, scratch, lowercase=False)
    assert +Counter(dict(zip(text.words, text.counts, strict=True))) == Counter(chain(*expected))
    assert draw(text, 1) == [paragraph for paragraph in expected if paragraph]


def test_a_paragraph_of_any_length_is_thinned_by_fasttexts_rule():
    with tempfile.TemporaryFile() as scratch:
        text = number_text(["og og og blod " * 10_000], scratch, lowercase=False)
    drawn = draw(text, 0.03)
    chances = {"og": 0.04**0.5 + 0.04, "blod": 0.12**0.5 + 0.12}
    expected = {"og": 30_000 * chances["og"], "blod": 10_000 * chances["blod"]}
    assert Counter(chain(*drawn)) == pytest.approx(expected, rel=0.03)
    assert len(drawn) == len(text.rows)


def test_negatives_are_drawn_by_the_square_root_of_their_count():
    with tempfile.TemporaryFile() as scratch:
        text = number_text(["og " * 900 + "blod " * 100], scratch, lowercase=False)
    drawn = Sampler(text, np.array([1, 2]), EmbedSettings()).negatives(
        8000, np.random.default_rng(0)
    )
    assert np.bincount(drawn.ravel()) / drawn.size == pytest.approx([0.75, 0.25], abs=0.02)


@pytest.mark.parametrize("skipgram", [False, True])
def test_the_kernel_makes_fasttexts_update(skipgram):
    inputs, outputs = np.random.default_rng(0).normal(size=(2, 7, 37)).astype(np.float32)
    rows_of, words, wrong = [[0, 5, 5], [1], [2, 5, 6]], [0, 1, 2, 1], [1, 3, 4]
    firsts, ends = [0, 0, 1, 3], [2, 3, 3, 4]
    model = Model(inputs.copy(), outputs.copy(), np.concatenate(rows_of), np.array([0, 3, 4, 7]))
    learn(model, Windows(*np.array([words, firsts, ends])), np.array([wrong]), 0.1, skipgram)
    for place, word in enumerate(words[:3]):
        others = [rows_of[words[n]] for n in range(firsts[place], ends[place]) if n != place]
        for rows in others if skipgram else [np.concatenate(others)]:
            mean, targets = inputs[rows].mean(axis=0), [word, *(n for n in wrong if n != word)]
            errors = 0.1 * (np.equal(targets, word) - 1 / (1 + np.exp(-outputs[targets] @ mean)))
            np.add.at(inputs, rows, errors @ outputs[targets])
            outputs[targets] += errors[:, None] * mean
    np.testing.assert_allclose(model[:2], (inputs, outputs), atol=1e-4)
