import json
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from gensim.models import KeyedVectors

from meda_core.errors import UserError
from tests.builders import words
from training.embed.question_files import Questions, read_questions
from training.embed.scores import evaluate
from training.embed.settings import Kind
from training.embed.space import Space
from training.embed.vectors import load_vectors

WORDS = words(40, 0)
PAIRS = [("sår", "højt blodtryk"), ("#", "fraktur"), ("øje", "øre")]
CLINICAL = (
    "bt 1 0 0\nblodtryk 1 .1 0\nhøjt 0 0 9\nhb 1 .2 0\nhæmoglobin 0 1 0\nco-op 0 1 1\n. 5 5 5\n"
)


@pytest.fixture
def peer(tmp_path):
    """Random vectors in gensim, saved as `random.vec`."""
    vectors = KeyedVectors(4)
    vectors.add_vectors(WORDS, np.random.default_rng(0).normal(size=(40, 4)))
    vectors.save_word2vec_format(tmp_path / "random.vec")
    return vectors


@pytest.fixture
def clinical(tmp_path):
    (tmp_path / "clinical.vec").write_text(CLINICAL, encoding="utf-8")
    return Space(load_vectors(tmp_path / "clinical.vec"))


@pytest.fixture
def read(tmp_path):
    def run(text, encoding="utf-8", **options):
        (tmp_path / "set.csv").write_bytes(text.encode(encoding))
        return read_questions(tmp_path / "set.csv", **options)

    return run


def test_scores_equal_gensims(meda, peer, tmp_path):
    draw = np.random.default_rng(1)
    items = [draw.choice([*WORDS, "ukendt"], 4, replace=False).tolist() for _ in range(600)]
    (sets := tmp_path / "sets").mkdir()
    pairs = "".join(f"{a.upper()}\t{b}\t{draw.integers(5)}\n" for a, b, *_ in items)
    (sets / "a.tsv").write_text(pairs, encoding="utf-8")
    (sets / "b.txt").write_text(": one\n" + "\n".join(map(" ".join, items)), encoding="utf-8")
    (sets / "notes.txt").write_text("Tests\n")
    result = meda("embed", "evaluate", "random.vec", "sets", "--json")
    assert "Skipped: sets/notes.txt" in result.stderr
    similarity, analogy = json.loads(result.stdout)

    for chosen, dummy in (("all", True), ("known", False)):
        pearson, spearman, unknown = peer.evaluate_word_pairs(sets / "a.tsv", dummy4unknown=dummy)
        expected = {"spearman": spearman[0], "pearson": pearson[0]}
        assert similarity[chosen] == pytest.approx(expected, abs=1e-4)
        accuracy, _ = peer.evaluate_word_analogies(sets / "b.txt", dummy4unknown=dummy)
        assert analogy[chosen]["accuracy"] == pytest.approx(accuracy) != 0
    assert similarity["known_items"] == round(600 - 6 * unknown) < 600
    assert similarity["items_without_vector"] == 600 - similarity["known_items"]
    known = [item for item in items if "ukendt" not in item]
    top = [d in dict(peer.most_similar([b, c], [a])) for a, b, c, d in known]
    assert analogy["known"]["top_10"] == pytest.approx(np.mean(top))
    odd = evaluate(
        Space(load_vectors(tmp_path / "random.vec")), Questions("", Kind.OUTLIER, known, [])
    )
    assert odd["all"]["accuracy"] == np.mean([peer.doesnt_match(i) == i[3] for i in known])


def test_neighbours_equal_gensims_and_need_no_trainer(peer, tmp_path):
    absent = "import sys; sys.modules.update(torch=None, gensim=None, fasttext=None)"
    command = [sys.executable, "-c", f"{absent}; from meda.cli import main; main()", "embed"]
    arguments = ["neighbours", "random.vec", WORDS[0].upper(), "ukendt", "--json"]
    found, unknown = json.loads(subprocess.check_output(command + arguments, cwd=tmp_path))
    expected = [{"word": w, "cosine": pytest.approx(c)} for w, c in peer.most_similar(WORDS[0])]
    assert found["neighbours"] == expected
    assert unknown == {"word": "ukendt", "known": False, "neighbours": []}


def test_the_commands_print_tables(meda, clinical, tmp_path):
    result = meda("embed", "neighbours", "clinical.vec", "bt", "--count", 1)
    assert result.stdout == "bt\n   0.995  blodtryk\n"
    assert "Check the spelling" in meda("embed", "neighbours", "clinical.vec", "x", status=1).stderr
    (tmp_path / "a.txt").write_text("BT.;blodtryk\nhb;hæmoglobin\nrf;resp\n", encoding="utf-8")
    assert meda("embed", "evaluate", "clinical.vec", "a.txt").stdout.splitlines() == [
        "File   Kind          Items  Known  Score     On all  On known",
        "a.txt  abbreviation      3    67%  cosine     0.397     0.596",
        "                                   accuracy   0.333     0.500",
    ]


def test_a_term_is_whole_if_known_and_else_the_mean_of_its_words(clinical):
    found = clinical.directions(["co-op", "Højt hæmoglobin", "højt-hæmoglobin.", "x y", ""])
    np.testing.assert_allclose(found, [[0, 0.7071, 0.7071]] * 3 + [[0, 0, 0]] * 2, atol=1e-4)
    assert [clinical.knows(term) for term in ("højt BT.", "lavt bt", "")] == [True, False, False]


def test_a_correlation_that_is_undefined_is_no_number(clinical):
    result = evaluate(clinical, Questions("", Kind.SIMILARITY, [("x", "y")] * 3, [1, 2, 3]))
    assert result["all"] == result["known"] == {"spearman": None, "pearson": None}


@pytest.mark.parametrize(
    ("above", "row", "encoding"),
    [
        ("", "{a}\t{b}\t{n}.5\n", "utf-8"),
        ("# Word 1\tWord 2\tHuman\n", "{a}\t{b}\t{n}.5 \r\n\r\n", "utf-16"),
        ("Lighed, 2024;;\n;;\nFørste;Andet;Lighed\n", "{a};{b};{n},5;\r\n", "cp1252"),
        ("sep=,\nid,x,y,mean,remark\n", '{n},"{a}", "{b}","{n},5",\n', "utf-8-sig"),
    ],
)
def test_ratings_are_read_however_they_were_saved(read, above, row, encoding):
    rows = "".join(row.format(a=a, b=b, n=n) for n, (a, b) in enumerate(PAIRS))
    [found] = read(above + rows, encoding)
    assert (found.kind, found.items, found.ratings) == (Kind.SIMILARITY, PAIRS, [0.5, 1.5, 2.5])


def test_the_columns_tell_the_kind(read):
    def kinds(text, **options):
        return [(each.kind, *each.items[0]) for each in read(text, **options)]

    assert kinds("x y 0,5\nz  w 1,5") == [("similarity", "x", "y")]
    assert kinds("Betydning,Forkortelse\nblodtryk,bt") == [("abbreviation", "bt", "blodtryk")]
    assert kinds("Word1,word2,class,mean\nx,y,noun,5") == [("similarity", "x", "y")]
    assert kinds(": S, 1\nx y\tz w \nx y z v") == [("analogy", *"xyzw")]
    table = "word1,word2,word3,word4\nx,y,z,w"
    assert kinds(table) == [("analogy", *"xyzw"), ("outlier", *"xyzw")]
    assert kinds(table, kind=Kind.OUTLIER) == [("outlier", *"xyzw")]
    table = "Word 1,da1,Word 2,da2,mean\neye,øje,ear,øre,5\narm,arm,leg,ben,4"
    assert kinds(table) == [("similarity", "eye", "ear"), ("similarity", "øje", "øre")]
    assert kinds(table, columns=["DA1", "4", "mean"]) == [("similarity", "øje", "øre")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no two columns"),
        ("word1,word2,score", "no items"),
        ("x;y;NaN\nx;z;2\nx;w;3", "line 1: the rating"),
        ("x;y;1.5\nx;z;2.5\nx;w;1,109", "line 3: the rating"),
        ("x;y;1\nx;;2\nx;w;3", "line 2: column 2 is empty"),
        ("x y z w\nx y z w v\nx y z w", "line 2: more cells"),
        ("x;y;1;2\nx;z;1;2", "2 columns of words and 2 of numbers"),
    ],
)
def test_an_unclear_file_is_refused(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)


def test_the_published_clinical_benchmark_is_read_whole(real_data):
    items = Counter()
    for questions in read_questions(real_data / "da_clinical_embedding_benchmark"):
        items[questions.kind] += len(questions.items)
    assert items == {"abbreviation": 195, "analogy": 5604, "similarity": 1629}
