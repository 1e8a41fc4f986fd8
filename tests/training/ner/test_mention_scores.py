import json
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from meda.commands import ner_score
from meda_core.errors import UserError
from training.ner.mentions import Mention
from training.ner.score_files import score_files
from training.ner.score_page import render_page
from training.ner.score_pairs import pair_up
from training.ner.scores import align, score

spans = st.builds(
    lambda start, size, label: Mention(start, start + size, label, ""),
    *(st.integers(0, 12), st.integers(1, 5), st.sampled_from("AB")),
)
documents = st.lists(spans, max_size=5, unique=True)


def at(*places, label="A"):
    return [Mention(off0, off1, label, "") for off0, off1 in places]


def table(path, *rows):
    path.parent.mkdir(exist_ok=True)
    lines = ["filename label off0 off1 span", *rows]
    path.write_text("".join(line.replace(" ", "\t") + "\n" for line in lines))
    return path


def touch(a, b):
    return a.off0 < b.off1 and b.off0 < a.off1


@pytest.fixture
def gold(tmp_path):
    path = table(tmp_path / "gold/mentions.tsv", "a SYG 4 9 astma", "a SYG 10 15 feber")
    (path.parent / "a.txt").write_text("har\nastma\nfeber")
    (path.parent / "b.txt").write_text("rask")
    return path


@pytest.mark.parametrize(
    ("true", "predicted", "kinds"),
    [
        (at((2, 8)), at((2, 5)), ["truncated"]),
        (at((2, 8)), at((0, 8)), ["extended"]),
        (at((2, 8)), at((4, 9)), ["shifted"]),
        (at((2, 8)), at((2, 8), label="B"), ["wrong_type"]),
        (at((2, 8)), at((8, 9)), ["missed", "spurious"]),
        (at((2, 8)), at((2, 4), (5, 8)), ["truncated", "split"]),
        (at((2, 4), (2, 8)), at((2, 8)), ["merged", "correct"]),
    ],
)
def test_error_classes(true, predicted, kinds):
    assert [pair.kind for pair in pair_up(true, predicted)] == kinds


@settings(derandomize=True)
@given(documents, documents)
def test_every_mention_is_in_one_pair_of_the_right_kind(true, predicted):
    pairs = pair_up(true, predicted)
    assert sorted(pair.gold for pair in pairs if pair.gold) == sorted(true)
    assert sorted(pair.predicted for pair in pairs if pair.predicted) == sorted(predicted)
    assert {pair.gold for pair in pairs if pair.kind == "correct"} == set(true) & set(predicted)
    for kind, mine, others in (("missed", true, predicted), ("spurious", predicted, true)):
        alone = {each for each in mine if not any(touch(each, other) for other in others)}
        assert {pair.mention for pair in pairs if pair.kind == kind} == alone


@settings(derandomize=True)
@given(documents, documents)
def test_overlapping_mentions_make_as_many_pairs_as_they_can(true, predicted):
    true = at(*{(2 * each.off0, 2 * each.off1) for each in true})
    predicted = at(*{(2 * each.off0 + 1, 2 * each.off1) for each in predicted})
    few, many = sorted((true, predicted), key=len)
    most = max(sum(map(touch, few, order)) for order in permutations(many))
    assert score({"d": true}, {"d": predicted})["overlap"]["correct"] == most


def test_mentions_that_all_overlap_are_paired_at_scale():
    true, predicted = (at(*((n, 10**6 + n + more) for n in range(5000))) for more in (0, 10**5))
    assert score({"d": true}, {"d": predicted})["overlap"]["f1"] == 1


def test_types_must_match_and_what_is_ignored_is_counted():
    true = {"d": at((0, 3)) + at((5, 8), label="B"), "empty": []}
    predicted = {
        "d.txt": at((0, 3), (0, 3), (5, 8), label="a") + at((9, 12), label="C"),
        "empty": at((0, 1), label="B"),
        "other": at((0, 1), (2, 3)),
    }
    scores = score(true, predicted)
    assert [scores[key] for key in ("precision", "recall", "f1")] == [1 / 3, 1 / 2, 0.4]
    by_type = {name: (s["correct"], s["predicted"]) for name, s in scores["by_type"].items()}
    assert by_type == {"A": (1, 2), "B": (0, 1)}
    assert scores["ignored"] == {"unknown_document": 2, "unknown_label": 1, "repeated": 1}
    assert len(scores["notes"]) == 5


def test_only_a_gold_with_texts_knows_its_documents_without_mentions(gold, tmp_path):
    predictions = table(tmp_path / "p.tsv", "a SYG 4 9 astma", "b SYG 0 4 rask")
    assert [score_files(each, predictions)["precision"] for each in (gold, gold.parent)] == [1, 0.5]


@pytest.mark.parametrize("row", ["a SYG 4 9 astma", "a SYG 6 11 astma"])
def test_offsets_match_whichever_side_counts_the_bom_and_crs(gold, tmp_path, row):
    (gold.parent / "a.txt").write_bytes("\ufeffhar\r\nastma\r\nfeber".encode())
    predictions = table(tmp_path / "p.tsv", row)
    assert [score_files(each, predictions)["precision"] for each in (gold, gold.parent)] == [1, 1]


def test_no_predictions_score_0_and_none_that_count_is_an_error(gold, tmp_path):
    assert score_files(gold, table(tmp_path / "p.tsv"))["f1"] == 0
    with pytest.raises(UserError, match=r"lacks their label: 1 \('DISEASE'; the gold has 'SYG'"):
        score_files(gold, table(tmp_path / "p.tsv", "a DISEASE 4 9 astma"))
    with pytest.raises(UserError, match="has no mentions"):
        score_files(table(tmp_path / "p.tsv"), gold)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.text("<b>&\"' æ😀\n{%", min_size=17, max_size=20), documents, documents)
def test_the_page_keeps_the_text_and_marks_exactly_the_mentions(text, true, predicted):
    alignment = align({"<img>": true}, {"<img>": predicted})
    page = LexborHTMLParser(render_page(alignment, {"<img>": text}, "<script>"))
    nodes = list(page.css_first("section p").iter(include_text=True))
    assert ("".join(node.text() for node in nodes), page.css("img, script")) == (text, [])
    for side in ("gold", "predicted"):
        mentions = [each for pair in alignment.pairs["<img>"] if (each := getattr(pair, side))]
        marked = [
            node.tag == "mark" and side in node.attributes["class"]
            for node in nodes
            for _ in node.text()
        ]
        assert marked == [any(m.off0 <= n < m.off1 for m in mentions) for n in range(len(text))]


def test_the_page_needs_the_right_texts_and_replaces_nothing_unasked(gold, tmp_path):
    alone, page = table(tmp_path / "far/g.tsv", "a SYG 4 9 astma"), tmp_path / "page.html"
    with pytest.raises(UserError, match="with --texts"):
        score_files(alone, alone, page=page)
    score_files(alone, gold, page=page, texts_path=gold.parent)
    assert 'data-tag="spurious"' in page.read_text()
    with pytest.raises(UserError, match="Add --overwrite"):
        score_files(gold, gold, page=page)
    (gold.parent / "a.txt").write_text("en helt anden tekst")
    with pytest.raises(UserError, match="quotes 'astma'"):
        score_files(alone, gold, page=page, texts_path=gold.parent, overwrite=True)


def test_the_command(gold, tmp_path, capsys, caplog):
    predictions = table(tmp_path / "p.tsv", "a SYG 4 9 astma", "c SYG 0 1 x")
    ner_score.score(gold, predictions, as_json=True)
    assert json.loads(capsys.readouterr().out)["recall"] == 0.5
    assert "lacks their document: 1" in caplog.text
    ner_score.score(gold, predictions)
    assert "| SYG | 2 | 1 | 1 | 1.0000 | 0.5000 | 0.6667 | 0.6667 |" in capsys.readouterr().out


def test_it_equals_the_official_scorer(real_data):
    folder = real_data / "distemist/scorer_case"
    cases = {
        (folder.parent / "test/mentions.tsv", folder / "predictions.tsv"): "0.4121|0.3922|0.4019"
    }
    for line in (folder / "edge/expected.txt").read_text().splitlines():
        name, answer = line.split(" => ")
        # It crashes on some, and takes the offset 5.0 for another than 5.
        if "|" in answer and name != "float_offsets.tsv":
            cases[folder / "edge/gold.tsv", folder / "edge" / name] = answer.partition("|")[2]
    for paths, answer in cases.items():
        scores = score_files(*paths)
        ours = [round(scores[key], 4) for key in ("precision", "recall", "f1")]
        assert ours == list(map(float, answer.split("|")))
