import gzip
import os
from unittest.mock import Mock

import fasttext
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import normalize

from meda_core.errors import UserError
from tests.builders import sentences
from training.embed.vectors import Notes, is_vectors, load_vectors, words_of

VEC = "3 2\nBlod 1 2 \nsår 3 4e-1 \nblod 5 6 \n"


@pytest.fixture(scope="module", params=[(5, 5), (1, 3), (3, 6), (0, 0), "classifier"], ids=str)
def published(request, tmp_path_factory):
    """A model that the fastText library made, and its file."""
    folder = tmp_path_factory.mktemp("fasttext")
    lines = (f"__label__{n % 2} {text}\n" for n, text in enumerate(sentences()))
    (folder / "text").write_text("".join(lines), encoding="utf-8")
    options = {"dim": 8, "bucket": 500, "minCount": 1, "epoch": 1, "thread": 1, "verbose": 0}
    if request.param == "classifier":
        model = fasttext.train_supervised(str(folder / "text"), minn=2, maxn=4, **options)
    else:
        minn, maxn = request.param
        model = fasttext.train_unsupervised(str(folder / "text"), minn=minn, maxn=maxn, **options)
    model.save_model(str(folder / "model.bin"))
    return model, folder / "model.bin"


@given(st.lists(st.text("abdeøå€𝛼<>/", max_size=9), max_size=5))
def test_known_and_unknown_words_get_fasttexts_own_vectors(published, made_up):
    model, path = published
    words = [*model.words[:20], *(f"{word}ø" for word in made_up), "</s>", ""]
    vectors = load_vectors(path)
    assert vectors.words == model.words
    found, table = vectors.lookup(words), model.get_input_matrix()
    for word, vector in zip(words, found, strict=True):
        rows = table[model.get_subwords(word)[1].astype(int)]
        np.testing.assert_allclose(vector * len(rows), rows.sum(0), atol=1e-5)
    # fasttext-community scales the vectors to length 1.
    expected = np.array([model.get_word_vector(word) for word in words])
    np.testing.assert_allclose(normalize(found), normalize(expected), atol=1e-5)
    assert vectors.lookup([]).shape == (0, 8)


@pytest.mark.parametrize("kept", [4, 91, 200, -5000, -1])
def test_a_bin_file_that_is_cut_short_is_refused(published, tmp_path, kept):
    (tmp_path / "cut.bin").write_bytes(published[1].read_bytes()[:kept])
    with pytest.raises(UserError, match="cut short"):
        load_vectors(tmp_path / "cut.bin")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.vec", VEC.encode()),
        ("a.vec", VEC[4:].strip().encode()),
        ("a.vec", VEC.replace("\n", "\r\n\r\n").encode("utf-8-sig")),
        ("a.txt", VEC.replace(" ", "\t").encode()),
        ("a.vec.gz", gzip.compress(VEC.encode(), mtime=0)),
    ],
)
def test_a_vec_file_falls_back_on_letter_case_and_then_zeros(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    load_vectors(tmp_path / name).save(tmp_path / "classifier")
    for path in (tmp_path / name, tmp_path / "classifier"):
        found = load_vectors(path).lookup(["blod", "BLOD", "Sår", "sar"])
        np.testing.assert_allclose(found, [[5, 6], [1, 2], [3, 0.4], [0, 0]])


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.vec", VEC.encode()[:-10], "not what its first line says"),
        ("a.vec", VEC.encode()[:-4], "word number 3 is not followed by 2"),
        ("a.vec.gz", gzip.compress(VEC.encode(), mtime=0)[:-9], "not a whole gzip"),
        ("a.vec", VEC.encode("cp1252"), "not UTF-8"),
        ("a.vec", b"", "does not hold word vectors"),
        ("a.vec", b"Some plain text\n", "does not hold word vectors"),
        ("word2vec.bin", b"1 2\nord " + bytes(8), "does not hold word vectors"),
        ("a.bin.gz", b"", "gunzip"),
    ],
)
def test_foreign_and_damaged_files_are_refused(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(UserError, match=message):
        load_vectors(tmp_path / name)


@pytest.mark.parametrize("can_link", [True, False])
def test_saved_vectors_outlive_their_source(tmp_path, monkeypatch, can_link):
    source, copy = tmp_path / "vectors.vec", tmp_path / "classifier"
    source.write_text(VEC, encoding="utf-8")
    Notes(["netdoktor"]).write(tmp_path)
    if not can_link:
        monkeypatch.setattr(os, "link", Mock(side_effect=OSError("another disk")))
    identity = load_vectors(tmp_path).identity()
    load_vectors(tmp_path).save(copy)
    assert source.samefile(copy / "vectors.vec") == can_link
    source.unlink()
    load_vectors(copy).save(copy)
    assert load_vectors(copy).identity() == identity
    assert load_vectors(copy).restricted_sources == ["netdoktor"]
    source.write_text(VEC.replace("6", "7"), encoding="utf-8")
    assert load_vectors(source).identity() != identity


def test_vectors_are_told_from_transformers_by_name(tmp_path):
    (tmp_path / "pytorch_model.bin").touch()
    assert not any(map(is_vectors, [str(tmp_path), "vesteinn/DanskBERT"]))
    (tmp_path / "vectors.bin").touch()
    assert all(map(is_vectors, [str(tmp_path), "cc.da.300.bin", "a.VEC", "a.vec.gz", "a.bin.gz"]))


def test_words_are_split_as_in_the_paper():
    words = ["Sår", "(", "0", ",", "5", "mg", "/", "kg", ")."]
    assert words_of("Sa\u030a\xadr\xa0(0,5 mg/kg).\n") == words == words_of(" ".join(words))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:92] + b"\0" + data[93:],
        lambda data: data[:92] + data[92:400].replace(b"\0", b"x") + data[400:],
        lambda data: data[: len(data) // 2] + b"\xff" * 64 + data[len(data) // 2 + 64 :],
    ],
    ids=["a word that ends early", "words that do not end", "no numbers"],
)
def test_damage_inside_a_bin_file_is_refused(published, tmp_path, damage):
    (tmp_path / "a.bin").write_bytes(damage(published[1].read_bytes()))
    with pytest.raises(UserError, match="damaged"):
        load_vectors(tmp_path / "a.bin").lookup(published[0].words)


@pytest.mark.parametrize(
    "text",
    [
        f"{10**12} 2\nblod 1 2\n",
        f"1 {10**12}\nblod 1 2\n",
        f"{'9' * 5000} 2\nblod 1 2\n",
        "blod 1 1e99\n",
        ("\nb" * 999).join(["\na" + " 1" * 999] * 2),
    ],
    ids=["words", "dimensions", "digits", "number", "empty lines"],
)
def test_sizes_that_a_vec_file_only_claims_are_refused(tmp_path, text):
    (tmp_path / "a.vec").write_text(text)
    with pytest.raises(UserError, match=r"a\.vec"):
        load_vectors(tmp_path / "a.vec")


def test_a_gzip_file_that_unpacks_to_far_more_than_vectors_do_is_refused(tmp_path):
    (tmp_path / "a.vec.gz").write_bytes(gzip.compress(bytes(2**26 + 1), 1))
    with pytest.raises(UserError, match="over 20 times its size"):
        load_vectors(tmp_path / "a.vec.gz")


@pytest.mark.parametrize(
    "notes", ['{"restricted_sources": 1}', '{"restricted_sources": "ab"}', '{"lowercase": "no"}']
)
def test_notes_of_the_wrong_type_are_refused(tmp_path, notes):
    (tmp_path / "vectors.vec").write_text(VEC)
    (tmp_path / "vectors.json").write_text(notes)
    with pytest.raises(UserError, match="is damaged"):
        load_vectors(tmp_path)
