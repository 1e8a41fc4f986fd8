import shutil
import zipfile
from pathlib import Path

import pytest
import sqlalchemy as sa

from corpus.cleaning import clean
from corpus.document import document_id, utc_now
from corpus.export import folder as exporting
from corpus.importing import import_files
from corpus.removal import (
    TABLES_WITH_TEXT,
    allow,
    is_source_removed,
    remove,
    removed_ids,
)
from corpus.search import search
from corpus.settings.cleaning import CleanSettings
from corpus.settings.export import ExportSettings
from corpus.settings.importing import ImportSettings
from corpus.targets import address_key
from db.crawl_tables import crawl_urls, stored_pages
from db.database import Database
from db.scrubbing import scrub
from db.tables import imported_files, metadata
from meda_core.errors import UserError
from tests.builders import document, sentences, store, stored

URL = "https://www.example.dk/brev/s%C3%A5r-zygomaticus/?a=1&b=2"
OTHER = "https://www.example.dk/brev"
LONG = "Tal med lægen, hvis du har smerter i brystet eller svært ved at trække vejret"


def crawled(database, url, *lines, source="kilde"):
    store(database, document(url, *lines, source=source))
    row = {"id": document_id(source, url), "source": source, "url": url}
    page = {"format": "html", "retrieved_at": utc_now(), "body": " ".join(lines).encode()}
    with database.write() as connection:
        connection.execute(stored_pages.insert(), row | page)
        connection.execute(crawl_urls.insert(), row | {"mirror": "", "role": "page", "depth": 0})


def urls(database):
    return sorted({url for (url,) in stored(database)})


def everything(database):
    with database.read() as connection:
        return str([connection.execute(sa.select(t)).all() for t in metadata.tables.values()])


def file_bytes(database, tmp_path):
    if "postgresql" not in database.name:
        return b"".join(file.read_bytes() for file in tmp_path.glob("meda.db*"))
    with database.read() as connection:
        connection.exec_driver_sql("CHECKPOINT")
        folder = "current_setting('data_directory') || '/' || pg_relation_filepath('documents')"
        folder = Path(connection.exec_driver_sql(f"SELECT {folder}").scalar()).parent
    return b"".join(file.read_bytes() for file in folder.iterdir())


def test_a_removed_page_is_gone_from_the_files_of_the_database(database, tmp_path):
    crawled(database, URL, "Patienten Quixotte har feber", *sentences()[:50])
    crawled(database, OTHER, *sentences()[50:])
    clean(database, CleanSettings())
    assert search(database, "quixotte", dropped=True)
    assert b"uixotte" in file_bytes(database, tmp_path)
    assert remove(database, [URL]).documents == 1
    scrub(database, TABLES_WITH_TEXT)
    remains = file_bytes(database, tmp_path)
    assert b"uixotte" not in remains and b"zygomaticus" not in remains
    assert not search(database, "quixotte", dropped=True)
    assert {hit.url for hit in search(database, "og")} == {OTHER}


def test_a_reader_that_keeps_the_text_in_the_file_is_pointed_out(tmp_path, monkeypatch):
    monkeypatch.setattr("db.database.BUSY_TIMEOUT_SECONDS", 0.05)
    with Database(f"sqlite:///{tmp_path}/meda.db") as database:
        crawled(database, URL, "Patienten Quixotte")
        with database.read() as reader:
            reader.execute(sa.select(stored_pages)).all()
            remove(database, [URL])
            with pytest.raises(UserError, match="Another program is reading"):
                scrub(database, TABLES_WITH_TEXT)
        assert remove(database, [URL]).documents == 0
        scrub(database, TABLES_WITH_TEXT)
        assert b"uixotte" not in file_bytes(database, tmp_path)


@pytest.mark.parametrize(
    ("pasted", "is_same"),
    [
        ("http://example.dk/brev/sår-zygomaticus?b=2&a=1#svar", True),
        (" <HTTPS://WWW.Example.DK:443/brev/s%c3%a5r-zygomaticus/?a=1&utm_source=x&b=2> ", True),
        ("example.dk/brev/sa\u030ar-zygomaticus?a=1&b=2", True),
        ("https://www.example.dk/brev/sår-zygomaticus/?a=1", False),
        ("https://www.example.dk:8080/brev/sår-zygomaticus/?a=1&b=2", False),
        ("http://[", False),
    ],
)
def test_an_address_is_recognised_as_people_paste_it(pasted, is_same):
    assert (address_key(pasted) == address_key(URL)) == is_same


def test_a_page_stays_out_until_it_is_allowed_again(database):
    crawled(database, URL, LONG)
    remove(database, [URL.replace("https://www.", "")])
    store(database, document(URL, LONG), document(URL.replace("https://www.", "http://"), LONG))
    assert urls(database) == []
    with pytest.raises(UserError, match="was not removed"):
        allow(database, [OTHER])
    allow(database, [URL])
    store(database, document(URL, LONG))
    assert urls(database) == [URL]


def test_a_target_that_matches_nothing_removes_nothing(database):
    crawled(database, URL, LONG)
    before = everything(database)
    for targets, source in [([URL, OTHER], None), ([URL, ""], None), ([URL], "x"), ([], "x")]:
        with pytest.raises(UserError):
            remove(database, targets, source)
    with database.lock("crawl of kilde"), pytest.raises(UserError, match="Another crawl"):
        remove(database, [], "kilde")
    assert everything(database) == before


def test_addresses_that_are_masked_alike_are_told_apart(database):
    store(database, *(document(f"{OTHER}/010190-123{n}", f"Notat {n}") for n in (4, 5)))
    remove(database, ["example.dk/brev/010190-1234"])
    assert [text for _, text in stored(database, "text")] == ["Notat 5"]


def test_files_go_by_path_folder_or_name(database, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("noter/a.txt", "noter/b.txt", "noter/gl/c.txt", "noter/gl2/d.txt"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"Teksten i {name}")
    settings = ImportSettings(source="filer", paths=("noter",))
    import_files(database, settings)
    remove(database, ["noter/gl/", str(tmp_path / "noter/gl/../a.txt")])
    shutil.copy("noter/a.txt", "kopi.txt")
    Path("noter/a.txt").write_text("Rettet tekst")
    import_files(database, settings)
    import_files(database, ImportSettings(source="anden", paths=("kopi.txt", "noter/gl")))
    assert urls(database) == ["noter/b.txt", "noter/gl2/d.txt"]
    shutil.rmtree("noter/gl2")
    remove(database, ["noter/gl2/d.txt"])
    monkeypatch.chdir("noter")
    remove(database, ["noter/b.txt"])
    assert urls(database) == []
    with database.read() as connection:
        assert "noter/b.txt" not in connection.scalars(sa.select(imported_files.c.name)).all()


def test_one_record_of_a_data_set_goes_alone(database, tmp_path):
    (tmp_path / "set.jsonl").write_text('{"id": 1, "text": "Hoste"}\n{"id": 2, "text": "Feber"}')
    for source in "ab":
        import_files(database, ImportSettings(source=source, paths=(str(tmp_path / "set.jsonl"),)))
    with pytest.raises(UserError, match="Several sources"):
        remove(database, ["set.jsonl#1"])
    remove(database, ["set.jsonl#1"], "a")
    assert sorted(stored(database, "source", "text")) == [
        ("set.jsonl#1", "b", "Hoste"),
        ("set.jsonl#2", "a", "Feber"),
        ("set.jsonl#2", "b", "Feber"),
    ]


def test_allowing_a_source_again_keeps_out_what_was_removed_on_its_own(database):
    crawled(database, URL, "Hoste")
    crawled(database, OTHER, "Feber")
    crawled(database, "https://anden.dk/", "Kvalme", source="anden")
    remove(database, [URL])
    assert remove(database, [], "kilde").documents == 1
    assert "example.dk" not in everything(database) and urls(database) == ["https://anden.dk/"]
    with database.read() as connection:
        assert is_source_removed(connection, "kilde") and not is_source_removed(connection, "anden")
    allow(database, [], "kilde")
    with database.read() as connection:
        assert not is_source_removed(connection, "kilde")
        banned = removed_ids(connection, "kilde")
    assert document_id("kilde", URL) in banned and document_id("kilde", OTHER) not in banned


def test_an_export_that_a_removal_overtakes_is_not_written(database, tmp_path, monkeypatch):
    crawled(database, URL, LONG)
    clean(database, CleanSettings())
    monkeypatch.setattr(exporting, "data_card", lambda *_: str(remove(database, [URL])))
    with pytest.raises(UserError, match="removed while"):
        exporting.export(database, tmp_path / "out", ExportSettings())
    assert not (tmp_path / "out").exists()


def test_the_command_lists_exports_and_lets_a_duplicate_take_over(meda, database, database_url):
    crawled(database, URL, f"{LONG} igen")
    crawled(database, OTHER, LONG, source="anden")
    meda("export", "alt", "--db", database_url)
    meda("export", "anden", "--source", "anden", "--db", database_url)
    lines = meda("remove", URL, "--db", database_url).stdout.splitlines()
    (listed,) = [line for line in lines if line.startswith("  ")]
    assert "/alt (exported " in listed and listed.endswith("with 1 of them; still there)")
    assert stored(database, "verdict") == [(OTHER, "kept")]
    exporting.export(database, Path(listed.split()[0]), ExportSettings(), overwrite=True)
    assert [holder.is_in_place for holder in remove(database, [URL]).exports] == [False]


def test_a_copied_export_is_listed_once_it_has_been_found_up_to_date(database, tmp_path):
    crawled(database, URL, LONG)
    clean(database, CleanSettings())
    exporting.export(database, tmp_path / "a", ExportSettings())
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    for name in "abb":
        assert exporting.export(database, tmp_path / name, ExportSettings()).was_up_to_date
    assert [holder.folder.name for holder in remove(database, [URL]).exports] == ["a", "b"]


def test_a_removed_file_does_not_keep_its_namesake_out(database, tmp_path):
    for folder in "ab":
        file = tmp_path / folder / "notat.txt"
        file.parent.mkdir()
        file.write_text(f"{LONG} {folder}")
        import_files(database, ImportSettings(source="filer", paths=(str(file),)))
        clean(database, CleanSettings())
        exporting.export(database, tmp_path / f"ud-{folder}", ExportSettings())
        assert remove(database, [str(file)]).documents == 1
        assert remove(database, [str(file)]).exports[-1].folder.name == f"ud-{folder}"


def test_an_archive_goes_whole_or_in_part_and_can_be_allowed_again(database, tmp_path):
    archive = tmp_path / "a.zip"
    with zipfile.ZipFile(archive, "w") as opened:
        for name in ("gl/b.txt", "gl2/c.txt", "d.txt"):
            opened.writestr(name, f"Teksten i {name}")
    settings = ImportSettings(source="filer", paths=(str(archive),))
    import_files(database, settings)
    for target, left in ((archive / "gl", 2), (archive / "d.txt", 2), (archive, 0)):
        remove(database, [str(target)])
        import_files(database, settings)
        assert len(urls(database)) == left
        allow(database, [str(target)])
        import_files(database, settings)
        assert len(urls(database)) == 3
