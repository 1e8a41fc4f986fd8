from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from training.ner.decoding import find_mentions, likely_spans, tagged_spans
from training.ner.mentions import Mention
from training.ner.rules import RULES
from training.ner.settings import NerSettings
from training.ner.words import Words

READING = NerSettings().reading


def letters(count):
    """The words of a text such as `a b c`."""
    starts = 2 * np.arange(count)
    return Words(starts, np.arange(count + 1), starts, starts + 1, starts[:0])


def test_a_long_mention_that_is_doubted_as_a_whole_keeps_its_probability():
    rows = np.array([[1, 0, 0], [0.4, 0.6, 0], *[[0.4, 0, 0.6]] * 4, [1, 0, 0]], np.float32)
    assert likely_spans(letters(7), rows, ["X"]) == pytest.approx({(2, 11, "X"): 0.6})


def test_a_doubtful_end_shares_the_probability_between_two_spans():
    rows = np.array([[0.1, 0.9, 0], [0.7, 0, 0.3]], np.float32)
    expected = {(0, 1, "X"): 0.6, (0, 3, "X"): 0.3}
    assert likely_spans(letters(2), rows, ["X"]) == pytest.approx(expected)


@given(st.lists(st.integers(0, 4), max_size=12))
def test_certain_tags_give_the_same_spans_by_either_decoding(tags):
    arguments = letters(len(tags)), np.eye(5, dtype=np.float32)[tags], ["X", "Y"]
    assert likely_spans(*arguments) == tagged_spans(*arguments)


def test_taggers_vote_and_the_likelier_of_overlapping_spans_wins():
    first = {(0, 3, "X"): 0.5, (0, 1, "X"): 0.5, (4, 5, "X"): 0.6}
    second = {(0, 3, "X"): 0.6, (0, 1, "X"): 0.4}
    found = find_mentions("a b c", [first, second], replace(READING, threshold=0.4))
    assert found == [Mention(0, 3, "X", "a b", pytest.approx(0.55))]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("|sepsis| |grave| y |HTA|", [("sepsis grave",) * 2, ("HTA",) * 2]),
        ("|de| el |,|  |La| tos", []),
        ("|hematoma derecho de| 2 cm", [("hematoma derecho",) * 2]),
        ("|anemia, con.| Tos", [("anemia",) * 2]),
        ("|síndrome de Hodgkin Y|", [("síndrome de Hodgkin Y",) * 2]),
        ("|fallo\r\nrenal|", [("fallo\r\nrenal", "fallo renal")]),
        ("|Guillain - Barré ( SGB )|", [("Guillain - Barré ( SGB )", "Guillain-Barré (SGB)")]),
    ],
)
def test_the_papers_rules_keep_the_offsets_true(marked, expected):
    parts = marked.split("|")
    text, starts = "".join(parts), np.cumsum([0, *map(len, parts)]).tolist()
    mentions = [Mention(starts[n], starts[n + 1], "X", parts[n]) for n in range(1, len(parts), 2)]
    found = RULES["es"].apply(text, mentions)
    assert [(text[each.off0 : each.off1], each.span) for each in found] == expected


def test_the_papers_rules_do_not_merge_types():
    mentions = [Mention(0, 3, "X", "tos"), Mention(4, 8, "Y", "seca")]
    assert RULES["es"].apply("tos seca", mentions) == mentions


@given(st.integers(0, 10**6), st.floats(0, 1))
def test_leaving_out_the_doubtful_spans_early_changes_no_other(seed, least):
    rows = np.random.default_rng(seed).dirichlet([0.2] * 5, 30).astype(np.float32)
    arguments = letters(30), rows, ["X", "Y"]
    likely = {span: p for span, p in likely_spans(*arguments).items() if p >= least}
    assert likely_spans(*arguments, least) == likely
