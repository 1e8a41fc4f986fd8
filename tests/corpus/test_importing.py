import gzip
import json
import shutil
from datetime import datetime

import pytest

from corpus.importing import import_files
from corpus.settings.importing import ImportSettings
from corpus.store import Change
from meda_core.errors import UserError
from tests.builders import stored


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
    with pytest.raises(UserError, match=r"(?s)4 of.*line 1.*line 2.*b.pdf is broken.*holds no text"):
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
