import gzip
import random

import pytest

from corpus.formats import extraction
from corpus.formats.extraction import extract
from meda_core.errors import UserError
from tests.corpus.formats.packages import docx, epub, paragraph, texts, zipped

PAGE = "<!DOCTYPE html><title>Titel</title><nav>Menu</nav><p>Rens såret.</p>"
WORD_FILE = docx(paragraph("Rens såret."))
BOOK = epub({"a": "Rens såret."}, ["a"])
COMPOUND = bytes.fromhex("d0cf11e0a1b11ae1").ljust(512)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("https://a.dk/hent?fil=b.txt", WORD_FILE),
        ("a.doc", WORD_FILE),
        ("a.pdf", BOOK),
        ("a.doc", PAGE.encode()),
        ("a.aspx", PAGE.encode("cp1252")),
        ("A.HTM.gz", gzip.compress(PAGE.encode())),
        ("a.html", gzip.compress(PAGE.encode("utf-16"))),
        ("a#1?.txt", "Rens såret.".encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_content_decides_the_format(name, data):
    assert texts(data, name) == ["Rens såret."]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.png", b"\x89PNG", "is in a format that meda cannot read"),
        ("a.pptx", zipped({"ppt/a.xml": ""}), "is in a format that meda cannot read"),
        ("a.pdf", PAGE.encode(), "is only a web page"),
        ("a.pdf", b"%PDF-1.4 ...", "is broken"),
        ("a.docx", b"", "is empty"),
        ("a.docx", COMPOUND + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
        (
            "a.doc",
            COMPOUND + b"\xec\xa5" + b"\1" * 10 + "WordDocument".encode("utf-16-le"),
            "is encrypted",
        ),
        ("a.txt", b"a\0b\0\0\0c", "is not plain text"),
        ("a.txt.gz", gzip.compress(b"Tekst")[:-6], "is broken"),
        ("a.html", b"<div>" * 9000, "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_with_its_cause(name, data, cause):
    with pytest.raises(UserError, match=f"^{name} {cause}"):
        extract(data, name)


def test_a_gzip_bomb_is_refused(monkeypatch):
    monkeypatch.setattr(extraction, "MAX_TEXT_BYTES", 2**20)
    with pytest.raises(UserError, match="is over 1 MiB"):
        extract(gzip.compress(b" " * 2**22), "a.txt.gz")


@pytest.mark.parametrize("data", [WORD_FILE, BOOK], ids=["docx", "epub"])
def test_damage_gives_the_right_text_or_a_message(data):
    draw = random.Random(0)
    for _ in range(200):
        damaged = bytearray(data)
        damaged[draw.randrange(len(data))] = draw.randrange(256)
        try:
            assert texts(bytes(damaged), "a.docx") == ["Rens såret."]
        except UserError as error:
            assert str(error).startswith("a.docx ")


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("en_paragraphs_and_tables.docx", "This is the paragraph before the table."),
        ("en_wasteland.epub", "The Waste Land"),
        ("en_childrens_literature.epub", "SECTION IV"),
    ],
)
def test_real_files_start_where_they_should(real_data, name, first):
    assert texts((real_data / "documents" / name).read_bytes())[0].startswith(first)
