import json
import random
from collections import Counter, defaultdict

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from corpus import judging, review
from corpus.cleaning import clean, is_current
from corpus.document import document_id
from corpus.dropped import dropped_paragraphs
from corpus.export.folder import export
from corpus.importing import import_files
from corpus.removal import allow, remove
from corpus.search import search
from corpus.settings.cleaning import CleanSettings
from corpus.settings.export import ExportSettings, Format
from corpus.settings.importing import ImportSettings
from corpus.statistics import source_statistics
from corpus.store import retire_documents
from db import schema
from db.database import Database
from db.engines import parse_url, postgresql_engine
from db.review_tables import exclusions, restorations
from db.tables import totals
from meda_core.errors import UserError
from tests.builders import document, store, stored, words

SETTINGS = CleanSettings(language="any")
A, B, C = (" ".join(words(12, seed)) for seed in range(3))
DEBRIS = "|||| ---- #### **** ;;;; ==== ++++ ~~~~"


def key(url, source="kilde", file=""):
    return document_id(source, url, file)


def decide(database, decision, *arguments):
    with database.write() as connection:
        return decision(connection, *arguments)


def restore(database, url, text, position=0):
    return decide(database, review.restore, key(url), review.text_digest(text), position)


def statistics(database):
    with database.read() as connection:
        return source_statistics(connection)


def exported(database, folder, **settings):
    clean(database, SETTINGS, 1)
    chosen = ExportSettings(format=Format.JSONL, validation_share=0, **settings)
    export(database, folder / "out", chosen, overwrite=True)
    lines = [line for file in folder.glob("out/*.jsonl") for line in file.read_text().splitlines()]
    return {row["url"]: row["text"].split("\n") for row in map(json.loads, lines)}


def survivor_url(database, text):
    return next(url for url, *row in stored(database, "text", "verdict") if row == [text, "kept"])


def test_an_exclusion_outlives_changes_and_other_settings(database, tmp_path):
    store(database, document("a", A), document("b", B))
    assert exported(database, tmp_path) == {"a": [A], "b": [B]}
    decide(database, review.exclude, key("a"))
    [row] = statistics(database)
    assert (row.documents, row.paragraphs, row.dropped) == (1, 1, {"excluded": 1})
    assert search(database, A) == []
    assert [hit.verdict for hit in search(database, A, dropped=True)] == ["excluded"]
    assert exported(database, tmp_path) == {"b": [B]}

    decide(database, retire_documents, [key("a")])
    store(database, document("a", C, A))
    clean(database, CleanSettings(language="any", min_words=5), 1)
    assert exported(database, tmp_path, keep_duplicates=True, keep_filtered=True) == {"b": [B]}
    assert "excluded" in (tmp_path / "out/README.md").read_text()
    with database.read() as connection:
        assert is_current(connection)
        assert [each.text for each in dropped_paragraphs(connection, "excluded", (), 9)] == [C, A]
    decide(database, review.undo_exclusion, key("a"))
    assert exported(database, tmp_path) == {"a": [C, A], "b": [B]}


def test_one_other_copy_comes_back_at_once_and_undoing_leaves_no_trace(database, tmp_path):
    store(database, *(document(url, A, f"Side {url}") for url in "abc"))
    before, first = exported(database, tmp_path), survivor_url(database, A)
    sizes = statistics(database)
    decide(database, review.exclude, key(first))
    [second] = [hit.url for hit in search(database, A)]
    decide(database, review.exclude, key(second))
    [third] = [hit.url for hit in search(database, A)]
    assert {first, second, third} == set("abc")
    for url in (first, second):
        decide(database, review.undo_exclusion, key(url))
    assert statistics(database) == sizes
    settings = ExportSettings(format=Format.JSONL, validation_share=0)
    assert export(database, tmp_path / "out", settings).was_up_to_date

    decide(database, review.exclude, key(first))
    assert exported(database, tmp_path) == {second: [A, f"Side {second}"], third: before[third]}
    decide(database, review.undo_exclusion, key(first))
    assert exported(database, tmp_path) == before


def test_a_restoration_follows_its_text_and_only_that_copy(database, tmp_path):
    store(database, document("a", A, DEBRIS, A, A))
    assert exported(database, tmp_path) == {"a": [A]}
    restore(database, "a", DEBRIS)
    assert restore(database, "a", A, 3) == restore(database, "a", A, 3) == 3
    assert statistics(database)[0].dropped == {"duplicate": 1}
    assert exported(database, tmp_path) == {"a": [A, DEBRIS, A]}
    store(database, document("a", B, A, A, C))
    assert exported(database, tmp_path) == {"a": [B, A, A, C]}
    store(database, document("a", DEBRIS, B, A, A, C, A))
    assert exported(database, tmp_path) == {"a": [DEBRIS, B, A, C, A]}
    with database.read() as connection:
        ids = connection.scalars(sa.select(restorations.c.id)).all()
    assert len(ids) == 2
    for each in ids * 2:
        decide(database, review.undo_restoration, each)
    assert exported(database, tmp_path) == {"a": [B, A, C]}


def test_restored_text_is_masked_and_retired_or_excluded_text_stays_out(database, tmp_path):
    line = f"{A} cpr 010190-1234"
    store(database, document("a", line, line), document("b", DEBRIS), document("c", DEBRIS))
    clean(database, SETTINGS, 1)
    masked = stored(database, "text")[0][1]
    restore(database, "a", masked, 1)
    assert "1234" not in masked
    assert exported(database, tmp_path) == {"a": [masked, masked]}
    decide(database, retire_documents, [key("b")])
    decide(database, review.exclude, key("c"))
    for url, cause in (("a", "changed"), ("b", "retired"), ("c", "excluded"), ("d", "no longer")):
        with pytest.raises(UserError, match=cause):
            restore(database, url, DEBRIS)


@pytest.mark.parametrize("later", [(C, A, B), (B,), (B, A)])
def test_a_decision_follows_a_numbered_record(database, tmp_path, later):
    def write(*texts):
        store(database, *(document(f"f#{n}", text, file="f") for n, text in enumerate(texts)))
        decide(database, retire_documents, [key(f"f#{n}", file="f") for n in range(len(texts), 3)])

    write(A, B, DEBRIS)
    decide(database, review.exclude, key("f#1", file="f"))
    write(*later)
    store(database, document("other", "Tekst"))
    kept = [text for [text] in exported(database, tmp_path).values()]
    assert sorted(kept) == sorted({"Tekst", *later} - {B})


def test_a_decision_follows_a_record_that_was_edited_before_it_moved(database, tmp_path):
    def write(*texts):
        store(database, *(document(f"f#{n}", text, file="f") for n, text in enumerate(texts)))

    write(A, B)
    decide(database, review.exclude, key("f#1", file="f"))
    write(A, f"{B} rettet")
    write(C, A, f"{B} rettet")
    assert exported(database, tmp_path) == {"f#0": [C], "f#1": [A]}


def test_decisions_in_the_middle_of_cleaning_hold(database, tmp_path, monkeypatch):
    store(database, document("a", A, "Side a"), document("b", A, "Side b"), document("c", DEBRIS))
    write = judging.write_verdicts

    def interfere(*arguments):
        restore(database, "c", DEBRIS)
        decide(database, review.exclude, key("a"))
        write(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(judging, "write_verdicts", interfere)
        clean(database, SETTINGS, 1)
    assert exported(database, tmp_path) == {"b": [A, "Side b"], "c": [DEBRIS]}


def test_removal_takes_the_decisions_along(database):
    store(database, document("https://x.dk/a", DEBRIS))
    restore(database, "https://x.dk/a", DEBRIS)
    decide(database, review.exclude, key("https://x.dk/a"))
    remove(database, ["https://x.dk/a"])
    with database.read() as connection:
        assert not any(
            connection.execute(table.select()).all() for table in (exclusions, restorations)
        )
    assert statistics(database) == []


def assert_totals_are_a_recount(database):
    counted = Counter()
    for _, source, verdict, ruling, tokens in stored(
        database, "source", "verdict", "ruling", "tokens"
    ):
        name = ruling or verdict
        name = "kept" if name in (None, "restored") else name
        counted.update({(source, name, "paragraphs"): 1, (source, name, "tokens"): tokens})
    with database.read() as connection:
        rows = connection.execute(totals.select()).all()
    sums = {(*row[:2], n): getattr(row, n) for row in rows for n in ("paragraphs", "tokens")}
    assert Counter(sums) == counted


def export_without_history(path, pages, restored):
    """What a new database keeps of `pages`, and the `restored` copies of their texts."""
    with Database(f"sqlite:///{path}") as fresh:
        store(fresh, *pages)
        clean(fresh, SETTINGS, 1)
        rows = stored(fresh, "text", "verdict")
    kept, seen, copies = {}, Counter(), Counter(row[:2] for row in rows)
    for url, text, verdict in rows:
        back = {min(n, copies[url, text] - 1) for own, n in restored[url] if own == text}
        if verdict == "kept" or seen[url, text] in back:
            kept.setdefault(url, []).append(text)
        seen[url, text] += 1
    return kept


def test_totals_and_exports_follow_the_decisions_whatever_the_history(database, tmp_path, seed=0):
    draw, texts = random.Random(seed), [A, B, C, f"{A} mere", f"Se {A}", DEBRIS, "Kort"]
    live, excluded, restored = {}, set(), defaultdict(set)
    store(database, anchor := document("fast", "Tekst"))
    for step in range(90):
        url, action = f"https://x.dk/{draw.choice('abcde')}", draw.randrange(10)
        source = "kilde" if url[-1] < "d" else "anden"
        own = key(url, source)
        if action < 2 or url not in live:
            live[url] = document(url, *draw.choices(texts, k=3), source=source)
            store(database, live[url])
        elif action < 4:
            decide(database, review.undo_exclusion if url in excluded else review.exclude, own)
            excluded ^= {url}
        elif action == 4:
            decide(database, retire_documents, [live.pop(url).id])
        elif action == 5:
            remove(database, [url])
            allow(database, [url])
            del live[url]
            excluded.discard(url)
            restored[url].clear()
        elif action < 8 and url not in excluded:
            lines, at = [each.text for each in live[url].paragraphs], draw.randrange(3)
            decide(database, review.restore, own, review.text_digest(lines[at]), at)
            copy, last = lines[:at].count(lines[at]), lines.count(lines[at]) - 1
            if not any(text == lines[at] and min(n, last) == copy for text, n in restored[url]):
                restored[url].add((lines[at], copy))
        elif action == 8:
            with database.write() as connection:
                for row in connection.execute(
                    restorations.select().filter_by(document_id=own)
                ).all():
                    review.undo_restoration(connection, row.id)
            restored[url].clear()
        if draw.random() < 0.3:
            clean(database, SETTINGS, 1)
        if step % 10 == 9:
            pages = [anchor, *(each for url, each in live.items() if url not in excluded)]
            expected = export_without_history(tmp_path / f"{step}.db", pages, restored)
            assert exported(database, tmp_path) == expected
        assert_totals_are_a_recount(database)


def test_a_filled_database_of_revision_0005_gets_its_totals(database_url):
    url = parse_url(database_url)
    engine = sa.create_engine(url) if url.drivername == "sqlite" else postgresql_engine(url)
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(schema.MIGRATIONS))
        command.upgrade(config, "0005")
        connection.exec_driver_sql(
            "INSERT INTO documents VALUES "
            "(1, 'kilde', 'a', '', '', '', '', '2022-10-03 00:00:00', NULL, 'ab', '{}')"
        )
        connection.exec_driver_sql(
            "INSERT INTO paragraphs (document_id, position, kind, tokens, verdict, text) VALUES "
            "(1, 0, 'text', 1, 'kept', 'En'), (1, 1, 'text', 2, NULL, 'To ord'), "
            "(1, 2, 'text', 4, 'debris', '####')"
        )
    engine.dispose()
    with Database(database_url) as database:
        [row] = statistics(database)
    assert (row.paragraphs, row.tokens, row.dropped, row.not_cleaned) == (2, 3, {"debris": 1}, 1)


def test_a_table_without_ids_keeps_its_exclusion_when_imported_again(database, tmp_path):
    def write(*texts):
        (tmp_path / "noter.csv").write_text("\n".join(["text", *texts]), encoding="utf-8")
        import_files(database, ImportSettings(paths=(str(tmp_path / "noter.csv"),), source="kilde"))

    write(A)
    [(_, only)] = stored(database, "document_id")
    decide(database, review.exclude, only)
    with pytest.raises(UserError, match="1 excluded"):
        exported(database, tmp_path)
    write(B, A, C)
    assert sorted(exported(database, tmp_path).values()) == sorted([[B], [C]])
