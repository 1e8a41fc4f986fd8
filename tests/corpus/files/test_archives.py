import gzip
import io
import json
import zipfile

import pytest

from corpus.files.printing import print_files
from tests.corpus.formats.packages import docx, paragraph, zipped


@pytest.fixture
def read(tmp_path, monkeypatch):
    """The text of each document in an archive by its name, and the problems."""
    monkeypatch.chdir(tmp_path)

    def run(data):
        (tmp_path / "a.zip").write_bytes(data)
        output = io.BytesIO()
        problems = print_files(["a.zip"], output)
        lines = map(json.loads, output.getvalue().splitlines())
        return {line["path"]: " ".join(line["paragraphs"]) for line in lines}, problems.shown

    return run


def test_members_of_every_kind_are_read_and_litter_is_not(read, tmp_path):
    inner = zipped({"b.docx": docx(paragraph("Word")), "~$b.docx": "x"})
    members = {
        "mappe/": "",
        "mappe\\indre.ZIP": inner,
        "./../../ud.txt": "Tekst",
        "d.jsonl.gz": gzip.compress(b'{"id": "x", "text": "Post"}'),
        "__MACOSX/._ud.txt": "x",
        "mappe/Thumbs.db": "x",
    }
    found = {
        "a.zip/mappe/indre.ZIP/b.docx": "Word",
        "a.zip/ud.txt": "Tekst",
        "a.zip/d.jsonl.gz#x": "Post",
    }
    assert read(zipped(members)) == (found, [])
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


@pytest.mark.parametrize("name", ["øjenså".encode("cp850"), "øjensa\u030a".encode()])
def test_names_without_a_stated_encoding_keep_their_danish_letters(read, name):
    stand_in = "x" * len(name)
    data = zipped({f"{stand_in}.txt": "A"}).replace(stand_in.encode(), name)
    assert read(data) == ({"a.zip/øjenså.txt": "A"}, [])


def test_members_of_one_name_are_both_kept(read):
    assert read(zipped({"a.txt": "Et", "./a.txt": "To"}))[0] == {
        "a.zip/a.txt": "Et",
        "a.zip/(2)/a.txt": "To",
    }


def test_each_bad_member_is_named_and_the_rest_is_read(read):
    members = {
        "låst.txt": "x",
        "skadet.txt": "Original",
        "b.zip": "x",
        "c.csv": "a,b\n1,2",
        "d.txt": "Hel",
    }
    data = bytearray(zipped(members, zipfile.ZIP_STORED).replace(b"Original", b"Changed!"))
    data[data.index(b"PK\1\2") + 8] |= 1
    found, problems = read(data)
    assert found == {"a.zip/d.txt": "Hel"}
    starts = [
        "låst.txt is encrypted",
        "skadet.txt is broken",
        "b.zip is broken",
        "c.csv has no header",
    ]
    for problem, start in zip(problems, starts, strict=True):
        assert problem.startswith(f"a.zip/{start}")


def test_bombs_are_refused_before_they_are_unpacked(read, monkeypatch):
    monkeypatch.setattr("corpus.files.archives.ALWAYS_ALLOWED_BYTES", 2**20)
    (problem,) = read(zipped({"a.txt": " " * 2**22}))[1]
    assert problem.startswith("a.zip unpacks to over 200 times its size")
    part = zipped({"a.txt": "A" + " " * 600_000})
    found, (problem,) = read(zipped({"b.zip": part, "c.zip": part}))
    assert list(found) == ["a.zip/b.zip/a.txt"]
    assert problem.startswith("a.zip/c.zip unpacks to over")


def test_nesting_is_limited(read):
    data = zipped({"a.txt": "A"})
    for _ in range(4):
        data = zipped({"b.zip": data})
    (problem,) = read(data)[1]
    assert "lies inside 4 archives" in problem
