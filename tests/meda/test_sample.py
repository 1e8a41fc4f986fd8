import csv
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest

import meda
from corpus.document import Kind
from corpus.html.blocks import paragraphs_of
from corpus.html.content import main_content
from corpus.html.parsing import parse

SAMPLE = Path(meda.__file__).with_name("sample")
PAGES = {
    "/" + path.relative_to(SAMPLE / "site").as_posix().removesuffix("index.html"): path
    for path in sorted((SAMPLE / "site").rglob("*.htm*"))
}


def tree_of(address):
    return parse(PAGES[address].read_text(encoding="utf-8"))


def texts_of(address):
    return [paragraph.text for paragraph in main_content(tree_of(address))]


@pytest.mark.parametrize("address", PAGES)
def test_a_page_gives_its_whole_text_without_menu_banner_or_advert(address):
    whole = [paragraph.text for paragraph in paragraphs_of(tree_of(address).css_first("main"))]
    assert texts_of(address) == [text for text in whole if not text.startswith("Annonce:")]


def test_every_link_has_a_page_and_every_page_a_link():
    assert {link.attrs["href"] for page in PAGES for link in tree_of(page).css("a")} == set(PAGES)


def test_the_dose_table_keeps_its_rows_and_exponents():
    paragraphs = main_content(tree_of("/medicin/fakta/dosering-efter-blodproever.htm"))
    assert [paragraph.text for paragraph in paragraphs if paragraph.kind is Kind.TABLE_ROW] == [
        "Patientgruppe | Neutrofile | Dosis",
        "Voksne | Mindst 1,5 × 10⁹/l | 100 mg dagligt",
        "Voksne | Under 1,5 × 10⁹/l | Pause til næste blodprøve",
        "Børn | Mindst 1,5 × 10⁹/l | 50 mg/m² dagligt",
    ]


def test_readers_write_only_in_the_forum_and_the_letters():
    assert {page for page in PAGES if "Jeg skriver, fordi" in " ".join(texts_of(page))} == {
        "/brevkasser/hoste-efter-forkoelelse.htm",
        "/brevkasser/ondt-i-knaeet.htm",
        "/brevkasser/svimmel-om-morgenen/",
        "/debat/bivirkninger-ved-jern/",
    }


def test_three_pairs_of_long_paragraphs_differ_in_one_word():
    distinct = {tuple(text.split()) for page in PAGES for text in texts_of(page)}
    pairs = combinations([words for words in distinct if len(words) >= 45], 2)
    changes = [sorted(set(a) ^ set(b)) for a, b in pairs if len(set(a) ^ set(b)) == 2]
    assert sorted(changes) == [["5", "50"], ["gavn", "glæde"], ["kontaktflader", "overflader"]]


def test_the_sentences_are_balanced_and_distinct():
    seen = set()
    for split, size in {"train": 40, "validation": 10, "test": 10}.items():
        with (SAMPLE / "sentences" / f"{split}.csv").open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        labels = Counter(row["label"] for row in rows)
        assert labels == {"symptom": size, "dosering": size, "forebyggelse": size}
        seen.update(row["text"] for row in rows)
    assert len(seen) == 180
