import json
import random

import pytest

from corpus import judging, profiles
from corpus.cleaning import clean, stored_settings
from corpus.document import Kind
from corpus.settings.cleaning import CleanSettings
from corpus.store import retire_documents
from db.database import Database
from tests.builders import document, store, stored, words

DEFAULTS = CleanSettings()
LONG = " ".join(words(50, 0))


def verdicts(database):
    """Each paragraph's URL, text and verdict, and the URL and text of its survivor."""
    rows = stored(database, "id", "text", "verdict", "survivor_id")
    by_id = {key: (url, text) for url, key, text, *_ in rows}
    return [(url, text, verdict, by_id.get(survivor)) for url, _, text, verdict, survivor in rows]


def related_documents(seed):
    """Documents whose paragraphs are copies and chained variants of a few texts."""
    draw = random.Random(seed)
    texts = [words(45, base) for base in range(4)]
    for _ in range(40):
        variant = draw.choice(texts).copy()
        variant[draw.randrange(45)] = words(1, draw.random())[0]
        texts.append(variant + words(draw.randrange(2), draw.random()))
    return [document(f"side/{n}", *map(" ".join, draw.sample(texts, 3))) for n in range(25)]


def cleaned_at_once(tmp_path, documents):
    with Database(f"sqlite:///{tmp_path}/reference.db") as reference:
        store(reference, *documents)
        clean(reference, DEFAULTS)
        return verdicts(reference)


def test_each_duplicate_points_to_the_one_survivor(database):
    longer = f"{LONG} tilføjelse"
    store(database, document("a", LONG), document("b", longer, longer, source="anden"))
    summary = clean(database, DEFAULTS)
    assert str(summary) == "Cleaned 3 paragraphs: 1 kept, 1 duplicates, 1 near-duplicates."
    assert verdicts(database) == [
        ("a", LONG, "near_duplicate", ("b", longer)),
        ("b", longer, "kept", None),
        ("b", longer, "duplicate", ("b", longer)),
    ]
    assert str(clean(database, DEFAULTS)) == "Nothing new to clean."


def test_headings_and_short_items_stay_however_often_they_recur(database):
    store(database, document("a", "Kvalme", "Kvalme"), document("b", LONG, LONG, kind=Kind.HEADING))
    clean(database, DEFAULTS)
    assert [verdict for _, verdict in stored(database, "verdict")] == ["kept"] * 4


@pytest.mark.parametrize("seed", range(3))
def test_arrival_and_departure_leave_no_trace_in_the_verdicts(database, tmp_path, seed):
    documents = related_documents(seed)
    arriving = random.Random(seed).sample(documents, len(documents))
    for start in range(0, len(arriving), 4):
        store(database, *arriving[start : start + 4])
        clean(database, DEFAULTS)
    gone, staying = documents[:8], documents[8:]
    with database.write() as connection:
        retire_documents(connection, [each.id for each in gone])
    clean(database, DEFAULTS)
    live = [row for row in verdicts(database) if row[2] != "retired"]
    assert {verdict for _, _, verdict, _ in live} == {"kept", "duplicate", "near_duplicate"}
    assert live == cleaned_at_once(tmp_path, staying)


def test_a_duplicate_takes_the_place_of_a_replaced_survivor(database):
    store(database, document("a", LONG), document("b", f"{LONG} mere"))
    clean(database, DEFAULTS)
    store(database, document("b", "Flyttet"))
    clean(database, DEFAULTS)
    assert verdicts(database) == [("a", LONG, "kept", None), ("b", "Flyttet", "kept", None)]


@pytest.mark.parametrize("writes_before_crash", [1, 2, 3, 5])
def test_an_interrupted_cleaning_is_finished_by_the_next(
    database, tmp_path, monkeypatch, writes_before_crash
):
    documents = related_documents(5)
    store(database, *documents[:12])
    clean(database, DEFAULTS)
    store(database, *documents[12:])
    write, allowed = database.write, iter(range(writes_before_crash))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):

        def write_or_crash():
            if next(allowed, None) is None:
                raise KeyboardInterrupt
            return write()

        patch.setattr(judging, "ROWS_PER_STATEMENT", 3)
        patch.setattr(database, "write", write_or_crash)
        clean(database, DEFAULTS)
    clean(database, DEFAULTS)
    assert verdicts(database) == cleaned_at_once(tmp_path, documents)


def test_workers_give_the_same_verdicts(database, tmp_path, monkeypatch):
    documents = related_documents(6)
    expected = cleaned_at_once(tmp_path, documents)
    monkeypatch.setattr(profiles, "BATCH_TOKENS", 200)
    store(database, *documents)
    clean(database, DEFAULTS, workers=2)
    assert verdicts(database) == expected


def test_a_changed_rule_is_applied_to_old_text_and_remembered(database):
    store(database, document("a", LONG, f"{LONG} mere"))
    clean(database, DEFAULTS)
    clean(database, CleanSettings(similarity=1))
    assert stored(database, "verdict") == [("a", "kept"), ("a", "kept")]
    assert stored_settings(database) == CleanSettings(similarity=1)


def test_only_new_text_is_read(database, monkeypatch):
    store(database, document("a", LONG))
    clean(database, DEFAULTS)
    store(database, document("b", "Ny tekst"))
    profile, read = profiles._profile, []
    monkeypatch.setattr(profiles, "_profile", lambda rows: read.extend(rows[3]) or profile(rows))
    clean(database, DEFAULTS)
    clean(database, CleanSettings(min_words=5))
    assert read == ["Ny tekst"]


@pytest.mark.parametrize("step", ["_write", "write_verdicts"])
def test_documents_that_change_during_a_cleaning_are_judged_by_the_next(
    database, monkeypatch, step
):
    gone = document("c", LONG)
    store(database, document("a", LONG), document("b", f"{LONG} mere"), gone)
    module = profiles if step == "_write" else judging
    write = getattr(module, step)

    def change_and_write(*arguments):
        store(database, document("b", "Flyttet"))
        with database.write() as connection:
            retire_documents(connection, [gone.id])
        write(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(module, step, change_and_write)
        clean(database, DEFAULTS)
    clean(database, DEFAULTS)
    assert stored(database, "verdict") == [("a", "kept"), ("b", "kept"), ("c", "retired")]


def test_an_empty_corpus_and_an_empty_document_are_no_work(database):
    assert str(clean(database, DEFAULTS)) == "Nothing new to clean."
    store(database, document("a"), document("b", LONG))
    assert str(clean(database, DEFAULTS)) == "Cleaned 1 paragraphs: 1 kept."


def test_the_commands_count_and_show_what_was_dropped(meda, tmp_path):
    assert "no corpus" in meda("stats").stderr
    assert not list(tmp_path.iterdir())
    with Database(f"sqlite:///{tmp_path}/meda.db") as database:
        store(
            database,
            document("a", LONG, "* * *"),
            document("b", f"{LONG} mere", "Tlf. 38 66 38 66"),
        )
    assert "not a language" in meda("clean", "--language", "dansk", status=1).stderr
    meda("clean", "--language", "DA")
    assert meda("stats").stdout.splitlines()[-2:] == [
        "Source  Language  debris  near_duplicate  [PHONE]",
        "kilde   da             1               1        1",
    ]
    assert json.loads(meda("dropped", "--reason", "near-duplicate", "--json").stdout) == [
        {
            "reason": "near_duplicate",
            "source": "kilde",
            "url": "a",
            "text": LONG,
            "survivor": {"source": "kilde", "url": "b", "text": f"{LONG} mere"},
        }
    ]
    assert meda("dropped", "--reason", "debris").stdout == "kilde  a  [debris]\n  * * *\n"
    assert "Did you mean 'debris'" in meda("dropped", "--reason", "debri", status=1).stderr


def test_a_table_row_stays_if_it_is_short_or_any_cell_differs(database):
    short, cells = "Kvalme | Almindelig | 5 | 10 | 3", "5 mg | 1 gang dagligt | oralt | til maden"
    first = document("a", short, f"Warfarin | {cells}", kind=Kind.TABLE_ROW)
    second = document("b", short, *[f"Apixaban | {cells}"] * 2, kind=Kind.TABLE_ROW)
    store(database, first, second)
    clean(database, DEFAULTS)
    assert [verdict for _, verdict in stored(database, "verdict")] == ["kept"] * 4 + ["duplicate"]
