import csv
import gzip
import json
import shutil
from datetime import datetime
from pathlib import Path
from unittest.mock import Mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpus import importing
from corpus.files.writing import Writer
from corpus.importing import import_files
from corpus.removal import allow, remove
from corpus.settings.importing import ImportSettings
from corpus.store import Change
from meda_core.errors import UserError
from tests.builders import stored
from tests.corpus.formats.packages import zipped
from tests.meda_core.workbooks import workbook


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def run(database, *paths, **settings):
    settings = ImportSettings(paths=tuple(map(str, paths)), source="bøger", **settings)
    return import_files(database, settings)


def test_a_folder_of_text_and_gzipped_jsonl_is_stored_once(database, tmp_path):
    folder = tmp_path / "ind"
    folder.mkdir()
    (folder / "Sår.TXT").write_bytes("Sår\r\n\r\nRens såret.\r\n".encode("cp1252"))
    (folder / ".DS_Store").write_bytes(b"\0")
    (folder / "Thumbs.db").write_bytes(b"\0")
    records = [{"id": 7, "text": "Et\0\nTo", "license": "CC0"}, {"text": "Tre", "url": "https://a"}]
    (folder / "b.jsonl.gz").write_bytes(gzip.compress(jsonl(*records)))
    assert run(database, folder, licence="MIT").changes == {Change.NEW: 3}
    assert stored(database, "text", "title", "licence") == [
        ("https://a", "Tre", "", "MIT"),
        ("ind/Sår.TXT", "Sår", "Sår", "MIT"),
        ("ind/Sår.TXT", "Rens såret.", "Sår", "MIT"),
        ("ind/b.jsonl.gz#7", "Et", "", "CC0"),
        ("ind/b.jsonl.gz#7", "To", "", "CC0"),
    ]
    before = stored(database, "id", "retrieved_at")
    assert run(database, folder, licence="MIT").changes == {Change.UNCHANGED: 3}
    assert stored(database, "id", "retrieved_at") == before


def test_records_that_share_an_address_are_all_kept(database, tmp_path):
    (tmp_path / "a.jsonl").write_bytes(jsonl(*({"url": "u", "text": text} for text in "AB")))
    (tmp_path / "b.jsonl").write_bytes(jsonl({"url": "u", "text": "C"}))
    run(database, tmp_path / "a.jsonl", tmp_path / "b.jsonl")
    assert sorted(text for _, text in stored(database, "text")) == ["A", "B", "C"]


def test_a_changed_file_replaces_its_text_and_retires_what_it_lost(database, tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_bytes(jsonl({"url": "a", "text": "5 mg"}, {"url": "b", "text": "Væk"}))
    run(database, path)
    path.write_bytes(jsonl({"url": "a", "text": "50 mg"}))
    assert str(run(database, path)).endswith("0 new, 1 changed, 0 unchanged, 1 retired.")
    assert stored(database, "text", "verdict") == [("a", "50 mg", None), ("b", "Væk", "retired")]
    path.write_bytes(jsonl({"url": "a", "text": "50 mg"}, {"url": "b", "text": "Væk"}))
    run(database, path)
    assert stored(database, "verdict", "retired_at") == [("a", None, None), ("b", None, None)]


def test_bad_input_is_named_the_rest_is_stored_and_nothing_is_retired(database, tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_bytes(jsonl({"url": "a", "text": "A"}))
    run(database, path)
    path.write_bytes(b'{"url": "a", "te\n' + jsonl({"body": "x"}, {"url": "b", "text": "B"}))
    (tmp_path / "b.pdf").write_bytes(b"%PDF")
    (tmp_path / "c.txt").write_text(" \n")
    summary = run(database, path, tmp_path / "b.pdf", tmp_path / "c.txt")
    assert stored(database, "text", "verdict") == [("a", "A", None), ("b", "B", None)]
    with pytest.raises(
        UserError, match=r"(?s)4 of.*line 1.*line 2.*b.pdf is broken.*holds no text"
    ):
        summary.require_complete()


def test_dates_are_read_in_danish_spellings_and_an_ambiguous_one_is_refused(database, tmp_path):
    dates = [
        "2022-10-03",
        "2022/10/3",
        "03.10.2022",
        "3-10-2022",
        "2022-10-03T02:00+02:00",
        "3/10/2022",
    ]
    path = tmp_path / "a.jsonl"
    path.write_bytes(jsonl(*({"text": "A", "retrieved_at": date} for date in dates)))
    (problem,) = run(database, path).problems.shown
    assert "line 6: 'retrieved_at'" in problem
    assert [time for _, time in stored(database, "retrieved_at")] == [datetime(2022, 10, 3)] * 5


def test_a_moved_copied_or_renamed_file_is_the_same_file_with_the_same_licence(database, tmp_path):
    (tmp_path / "a/ind").mkdir(parents=True)
    (tmp_path / "a/ind/sår.txt").write_text("Rens såret.")
    run(database, tmp_path / "a/ind", licence="CC0")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    assert run(database, tmp_path / "b/ind").changes == {Change.UNCHANGED: 1}
    renamed = (tmp_path / "b/ind/sår.txt").rename(tmp_path / "ny.txt")
    assert run(database, renamed).changes == {Change.UNCHANGED: 1}
    renamed.write_text("Skyl såret.")
    run(database, renamed)
    assert stored(database, "text", "licence") == [("ind/sår.txt", "Skyl såret.", "CC0")]


def test_files_of_one_name_do_not_replace_each_other(database, tmp_path):
    for year in ("2021", "2022"):
        (tmp_path / year).mkdir()
        (tmp_path / year / "a.txt").write_text(year)
        run(database, tmp_path / year / "a.txt")
        (tmp_path / year / "a.txt").unlink()
    assert stored(database, "text") == [("a.txt", "2021"), ("a.txt (2)", "2022")]


def test_a_linked_folder_is_not_passed_over_in_silence(database, tmp_path):
    (tmp_path / "ind").mkdir()
    (tmp_path / "ind/link").symlink_to(tmp_path)
    (problem,) = run(database, tmp_path / "ind").problems.shown
    assert "is a link to a folder" in problem


def test_every_bad_file_is_named_but_not_every_bad_line(database, tmp_path):
    (tmp_path / "ind").mkdir()
    for number in range(30):
        (tmp_path / f"ind/{number}.png").write_bytes(b"x")
    (tmp_path / "ind/a.jsonl").write_bytes(jsonl(*[{"body": "x"}] * 50))
    with pytest.raises(
        UserError, match=r"(?s)^80 of.*--text-column.*a.jsonl: and 40 more"
    ) as error:
        run(database, tmp_path / "ind").require_complete()
    assert str(error.value).count(".png is in a format") == 30


@pytest.mark.parametrize("ending", ["jsonl", "csv", "tsv", "xlsx", "parquet"])
def test_a_data_set_gives_the_same_documents_in_each_format(database, tmp_path, ending):
    rows = [
        {
            "URL": "a",
            "Brødtekst": "Et\nTo",
            "Title": "Sår",
            "retrieved_at": datetime(2022, 10, 3),
            "x": 1,
        },
        {"URL": "b", "Brødtekst": None, "Title": None, "retrieved_at": None, "x": 2},
    ]
    path = tmp_path / f"a.{ending}"
    if ending == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    elif ending == "xlsx":
        cells = [[str(value or "") for value in row.values()] for row in rows]
        workbook(path, [["Vejledninger"], list(rows[0]), *cells])
    elif ending == "jsonl":
        path.write_text("\n".join(json.dumps(row, default=str) for row in rows))
    else:
        with path.open("w", encoding="cp1252", newline="") as stream:
            writer = csv.DictWriter(
                stream, list(rows[0]), delimiter=";" if ending == "csv" else "\t"
            )
            writer.writeheader()
            writer.writerows(rows)
    assert "--text-column" in run(database, path).problems.shown[0]
    run(database, path, text_column="brødTEKST").require_complete()
    assert stored(database, "text", "title", "retrieved_at") == [
        ("a", text, "Sår", datetime(2022, 10, 3)) for text in ("Et", "To")
    ]


def test_a_broken_parquet_file_is_named(database, tmp_path):
    (tmp_path / "a.parquet").write_bytes(b"PAR1")
    (problem,) = run(database, tmp_path / "a.parquet").problems.shown
    assert problem.startswith(f"{tmp_path}/a.parquet is broken")
    dates = pa.array([2**62], pa.timestamp("us"))
    pq.write_table(pa.table({"text": ["A"], "retrieved_at": dates}), tmp_path / "a.parquet")
    assert "outside the years" in run(database, tmp_path / "a.parquet").problems.shown[0]


@pytest.fixture
def read(monkeypatch):
    """The names of the pieces that go to workers."""
    names, read_pieces = [], importing.read_pieces

    def watched(jobs, finish):
        return read_pieces((names.append(Path(job[1].label).name) or job for job in jobs), finish)

    monkeypatch.setattr(importing, "read_pieces", watched)
    return names


def test_a_file_is_read_again_only_when_it_the_settings_or_the_code_change(
    database, tmp_path, read, monkeypatch
):
    path = tmp_path / "a.txt"
    path.write_text("A")
    run(database, path)
    assert (run(database, path, path).changes, read) == ({Change.UNCHANGED: 1}, ["a.txt"])
    assert run(database, path, licence="CC0").changes == {Change.CHANGED: 1}
    monkeypatch.setattr("corpus.files.receipts._code_checksum", lambda: "newer")
    assert (run(database, path).changes, read) == ({Change.UNCHANGED: 1}, ["a.txt"] * 3)


def test_a_changed_archive_replaces_its_text_and_only_failed_members_are_tried_again(
    database, tmp_path, read
):
    path = tmp_path / "a.zip"
    path.write_bytes(zipped({"a.txt": "5 mg", "b.txt": "Væk", "c.pdf": "%PDF-"}))
    run(database, path)
    again = run(database, path)
    assert read == ["a.txt", "b.txt", "c.pdf", "c.pdf"]
    assert again.changes == {Change.UNCHANGED: 2}
    assert "a.zip/c.pdf is broken" in again.problems.shown[0]
    path.write_bytes(zipped({"a.txt": "50 mg", "c.pdf": "%PDF-"}))
    run(database, path)
    assert stored(database, "text", "verdict") == [
        ("a.zip/a.txt", "50 mg", None),
        ("a.zip/b.txt", "Væk", "retired"),
    ]


def test_a_member_that_breaks_keeps_its_old_text(database, tmp_path):
    for content in ("B", "\0B\0\0"):
        (tmp_path / "a.zip").write_bytes(zipped({"a.txt": "A", "b.txt": content}))
        summary = run(database, tmp_path / "a.zip")
    assert len(summary.problems.shown) == 1
    assert [row[1:] for row in stored(database, "text", "verdict")] == [("A", None), ("B", None)]


@pytest.mark.parametrize("afterwards", ["old", "new"])
def test_an_interrupted_import_is_not_taken_for_a_whole_one(
    database, tmp_path, monkeypatch, afterwards
):
    def write(text):
        (tmp_path / "a.jsonl").write_bytes(jsonl(*[{"text": text}] * 3))
        return tmp_path / "a.jsonl"

    def commit_and_stop(writer, commit=Writer.commit):
        commit(writer)
        raise KeyboardInterrupt

    run(database, write("old"))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("corpus.files.writing.TOKENS_PER_COMMIT", 1)
        patch.setattr(Writer, "commit", commit_and_stop)
        run(database, write("new"))
    assert [text for _, text in stored(database, "text")] == ["new", "old", "old"]
    run(database, write(afterwards))
    assert [text for _, text in stored(database, "text")] == [afterwards] * 3


def test_small_files_share_a_transaction(database, tmp_path, monkeypatch):
    (tmp_path / "ind").mkdir()
    for number in range(300):
        (tmp_path / f"ind/{number}.txt").write_text("Ens")
    monkeypatch.setattr("corpus.files.writing.SECONDS_PER_COMMIT", 600)
    monkeypatch.setattr(database, "write", write := Mock(wraps=database.write))
    assert run(database, tmp_path / "ind").changes == {Change.NEW: 300}
    assert write.call_count == 1


def test_the_database_is_not_imported_into_itself(meda, tmp_path):
    (tmp_path / "a.txt").write_text("A")
    meda("import", ".", "--source", "a")
    assert "1 unchanged" in meda("import", ".", "--source", "a").stdout


def test_what_was_removed_is_left_out_and_counted(database, tmp_path):
    (tmp_path / "a.jsonl").write_bytes(
        jsonl(*({"url": f"https://a.dk/{n}", "text": n} for n in "AB"))
    )
    (tmp_path / "b.txt").write_text("C")
    run(database, tmp_path / "a.jsonl", tmp_path / "b.txt")
    remove(database, ["https://a.dk/A", str(tmp_path / "b.txt")])
    summary = run(database, tmp_path / "a.jsonl", (tmp_path / "b.txt").rename(tmp_path / "c.txt"))
    assert str(summary).endswith("1 unchanged, 0 retired. Left out: 2 removed with `meda remove`.")
    assert stored(database, "text") == [("https://a.dk/B", "B")]
    remove(database, [], "bøger")
    with pytest.raises(UserError, match="'bøger' was removed"):
        run(database, tmp_path / "a.jsonl")


def test_a_file_with_a_removed_document_is_read_again_only_once(database, tmp_path, monkeypatch):
    path = tmp_path / "a.jsonl"
    path.write_bytes(jsonl(*({"url": f"https://a.dk/{n}", "text": n} for n in "AB")))
    run(database, path)
    remove(database, ["https://a.dk/A"])
    first = str(run(database, path))
    with monkeypatch.context() as patch:
        patch.delattr(importing, "pieces_of")
        assert str(run(database, path)) == first
    allow(database, ["https://a.dk/A"])
    assert run(database, path).changes == {Change.NEW: 1, Change.UNCHANGED: 1}
