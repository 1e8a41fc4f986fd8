import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus.export.evaluation import read_evaluation_sets
from corpus.export.overlap import RUN_WORDS, SENTENCE_WORDS, OverlapIndex
from meda_core.errors import UserError

SENTENCE = "Tag 0,5 mg før sengetid"
CASE = "Kvinde på 54 år indlægges med feber og stærke smerter i højre side af maven."


@pytest.mark.parametrize(
    ("text", "paragraph", "overlaps"),
    [
        (SENTENCE, "Voksne: TAG 0 , 5mg FØR sengetid. Børn må ikke få det.", True),
        (SENTENCE, "Tag 5 mg før sengetid", False),
        ("Tag 5 µg", "Så tag 5 μg", True),
        ("Pa\u030a ha\u030an\xadden ses sa\u030ar", "På hånden ses sår og blærer", True),
        (f"{CASE} Hun er bleg. Ingen hoste.", "Puls 110, hun er bleg og klam.", True),
        (CASE, "Mand indlægges med feber og stærke smerter i højre ben.", True),
        (CASE.replace("og ", "og\r\n"), "Med feber og stærke smerter i højre side.", True),
        (CASE, "Ved feber og stærke smerter skal du ringe.", False),
        ("Ring på tlf. 35 45 35 45", "Ring på tlf. [PHONE] i dagtiden.", True),
        ("Patient 010190-1234 udskrives", "Patient [CPR] udskrives i dag.", True),
        ("Kvalme.", "kvalme", True),
        ("Kvalme.", "Kvalme er almindeligt.", False),
        (SENTENCE, "…", False),
    ],
)
def test_what_counts_as_an_overlap(text, paragraph, overlaps):
    assert OverlapIndex.build([text]).overlaps([paragraph]) == [overlaps]


WORDS = st.lists(st.lists(st.sampled_from("ab"), max_size=14), min_size=1, max_size=5)


@given(WORDS, WORDS)
def test_the_index_agrees_with_the_plain_rule(texts, paragraphs):
    def overlaps(text, paragraph):
        if len(text) < SENTENCE_WORDS:
            return bool(text) and text == paragraph
        size = min(len(text), RUN_WORDS)
        runs = ("".join(text[at : at + size]) for at in range(len(text) - size + 1))
        return any(run in "".join(paragraph) for run in runs)

    index = OverlapIndex.build(map(" ".join, texts))
    assert index.overlaps(list(map(" ".join, paragraphs))) == [
        any(overlaps(text, paragraph) for text in texts) for paragraph in paragraphs
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f'text,label\n"{SENTENCE}",Sådan doseres det\n'),
        ("a.CSV", f"Testsæt;\n\nKlasse;Tekst\nSådan doseres det;{SENTENCE}\n"),
        ("a.tsv", f"id\tnotat\n1\t{SENTENCE}\n"),
        ("a.tsv", f"{SENTENCE}\tdosis\nNoget andet\tandet\n"),
        ("a.jsonl", json.dumps({"text": SENTENCE, "label": "Sådan doseres det"})),
        ("a.jsonl", json.dumps({"tokens": SENTENCE.split()})),
        ("a.jsonl", json.dumps({"turns": [{"said": SENTENCE}]})),
        ("a.txt", f"Notat\r\n{SENTENCE}\r\n"),
    ],
)
def test_texts_are_read_from_a_folder_and_labels_are_not(tmp_path, name, content):
    (tmp_path / "test").mkdir()
    (tmp_path / "test" / name).write_text(content, "cp1252")
    (tmp_path / "README.md").write_text("Sådan doseres det")
    (tmp_path / "mentions.tsv").write_text("off0\toff1\tspan\n0\t17\tSådan doseres det\n")
    index = read_evaluation_sets([str(tmp_path)])
    assert index.overlaps([f"Husk: {SENTENCE}.", "Sådan doseres det"]) == [True, False]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.docx", "hemmelig", "cannot be read as an evaluation set"),
        ("a.txt", " \n", "holds no text"),
        ("a.jsonl", '{"text": "hemmelig', "line 1"),
    ],
)
def test_a_set_that_cannot_be_used_is_an_error_that_quotes_nothing(
    tmp_path, name, content, message
):
    (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=message) as raised:
        read_evaluation_sets([str(tmp_path)])
    assert "hemmelig" not in str(raised.value)
