import json

import pytest
import sqlalchemy as sa

from corpus import late_masking, search_index
from corpus.cleaning import clean
from corpus.search import search
from corpus.settings.cleaning import CleanSettings
from db.database import Database
from db.search_tables import search_terms
from db.tables import documents, paragraphs
from meda_core.errors import UserError
from tests.builders import document, store

TEXTS = [
    "Et sår under foden: ØM SÅL",
    "Mødet er i den store sal",
    "Tag 0,5 mg af en ACE-hæmmer",
    "Tag 5 mg, hvis det ikke hæmmer ACE",
    "Not or near 10⁹/l og 20 µg🤕",
    "x" * 3000,
    "og " * 17_000 + "til sidst",
]
LONG = "Tal med lægen, hvis du har smerter i brystet eller svært ved at trække vejret"


def texts(database, query, **options):
    return [hit.text for hit in search(database, query, **options)]


def test_words_and_phrases_are_found_alike_on_both_databases(database):
    store(database, document("a", *TEXTS))
    for query, expected in {
        "sål øm": [0],
        "sa\u030al": [0],
        "SAL": [1],
        "så": [],
        "0,5 mg": [2],
        "5 mg": [3],
        "mg": [2, 3],
        "ace-HÆMMER": [2],
        "ace hæmmer": [2, 3],
        'tag "hæmmer ace"': [3],
        "»hæmmer ace«": [3],
        '"ace tag': [2, 3],
        "sål OR sal": [],
        "NOT (near*) & !or:": [4],
        "terms:sal": [],
        "sal'; -- \x00\\ {}": [1],
        "_b0": [],
        "10⁹ μg": [4],
        "109": [],
        "x" * 3000: [5],
        '"og til sidst"': [6],
    }.items():
        assert texts(database, query) == [TEXTS[index] for index in expected], query
    with pytest.raises(UserError, match="nothing to search for"):
        search(database, '* ""')


def test_hits_come_in_stored_order_across_blocks_and_sources(database, monkeypatch):
    for module in ("search_index", "search"):
        monkeypatch.setattr(f"corpus.{module}.IDS_PER_BLOCK", 4)
    monkeypatch.setattr(search_index, "PARAGRAPHS_PER_COMMIT", 7)
    lines = [f"Feber {number}" for number in range(30)]
    for number, line in enumerate(lines):
        store(database, document(line, line, source="abc"[number % 3]))
    assert texts(database, "feber", limit=11) == lines[:11]
    assert texts(database, "feber", sources=["b"]) == lines[1::3]
    assert texts(database, "feber", sources=["c", "a"], limit=3) == [lines[n] for n in (0, 2, 3)]
    with pytest.raises(UserError, match="Choose from: a, b, c"):
        search(database, "feber", sources=["d"])


def test_dropped_paragraphs_are_shown_on_request(database):
    def verdicts(**options):
        return sorted(hit.verdict for hit in search(database, "brystet", **options))

    assert verdicts() == []
    store(database, document("a", LONG), document("b", LONG))
    assert verdicts() == ["new", "new"]
    clean(database, CleanSettings())
    assert (verdicts(), verdicts(dropped=True)) == (["kept"], ["duplicate", "kept"])


def test_replaced_and_edited_text_leaves_the_index(database, database_url, tmp_path):
    store(database, document("a", "Gammel tekst"), document("b", "Zygomaticus tekst"))
    assert len(texts(database, "tekst")) == 2
    store(database, document("a", "Ny tekst"))
    assert texts(database, "tekst") == ["Zygomaticus tekst", "Ny tekst"]
    with database.write() as connection:
        if connection.dialect.name == "sqlite":
            check = "INSERT INTO search_index (search_index, rank) VALUES ('integrity-check', 1)"
            connection.exec_driver_sql(check)
        assert "gammel" not in str(connection.execute(sa.select(search_terms)).all())
        edit = paragraphs.update().filter_by(text="Zygomaticus tekst")
        connection.execute(edit.values(text="Maskeret tekst"))
    database.close()
    assert all(b"ygomaticus" not in file.read_bytes() for file in tmp_path.iterdir())
    assert texts(database, "zygomaticus") == []
    assert texts(database, "tekst") == ["Maskeret tekst", "Ny tekst"]


def test_text_that_changes_while_it_is_indexed_is_read_again(database, monkeypatch):
    words_of = search_index.words_of

    def meddle(text):
        store(database, document("a", "Ny tekst"))
        return words_of(text)

    store(database, document("a", "Gammel tekst"))
    monkeypatch.setattr(search_index, "words_of", meddle)
    assert texts(database, "tekst") == ["Ny tekst"]


def test_the_command_prints_control_characters_harmlessly(meda, tmp_path):
    assert "There is no corpus" in meda("search", "feber", status=1).stderr
    url = "side\x1b[2J\x9b\u202e"
    with Database(f"sqlite:///{tmp_path}/meda.db") as database:
        store(database, document(url, "Høj feber", "Lav feber", title="Om feber"))
    result = meda("search", "FEBER", "--limit", 1)
    assert result.stdout == "kilde  side\\u001b[2J\\u009b\\u202e  [new]\n  Høj feber\n"
    assert "There are more" in result.stderr
    output = meda("search", '"lav', 'feber"', "--json").stdout
    assert output.replace("\n", "").isprintable()
    place = {"source": "kilde", "url": url, "title": "Om feber", "position": 1}
    assert json.loads(output) == [place | {"text": "Lav feber", "verdict": "new"}]


def test_text_from_before_masking_is_masked_first_even_after_an_interruption(database, monkeypatch):
    store(database, document("a", "Hun har CPR"))
    with database.write() as connection:
        connection.execute(paragraphs.update().values(text="Hun har CPR 010190-1234"))
        connection.execute(documents.update().values(masks=None))
    scrub, scrubbed = late_masking.scrub, []
    monkeypatch.setattr(late_masking, "scrub", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        search(database, "hun")
    monkeypatch.setattr(late_masking, "scrub", lambda *given: scrubbed.append(scrub(*given)))
    assert texts(database, "hun") == texts(database, "har") == ["Hun har CPR [CPR]"]
    assert len(scrubbed) == 1
