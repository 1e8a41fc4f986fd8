"""Telling a file's format from its content and, where that is silent, from its name."""

import io
import re
import zipfile
from enum import StrEnum
from pathlib import PurePosixPath

from corpus.formats.zips import BROKEN, ENCRYPTED, open_member, open_zip
from meda_core.errors import UserError, require

HEAD_BYTES = 1024


class Format(StrEnum):
    PDF = "pdf"
    EPUB = "epub"
    DOCX = "docx"
    DOC = "doc"
    RTF = "rtf"
    ODT = "odt"
    HTML = "html"
    MARKDOWN = "md"
    TEXT = "txt"


_SUFFIXES = {f".{each}": each for each in Format} | {
    ".docm": Format.DOCX,
    ".htm": Format.HTML,
    ".xhtml": Format.HTML,
    ".markdown": Format.MARKDOWN,
    ".text": Format.TEXT,
}
_TEXTUAL = (Format.HTML, Format.MARKDOWN, Format.TEXT)
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
_PAGE = re.compile(rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)


def format_of(data: bytes, suffix: str) -> Format:
    """Servers and users give files wrong endings, so `suffix` has the last word only for text."""
    require(data, "is empty. Download or save it again.")
    head, named = data[:HEAD_BYTES], _SUFFIXES.get(suffix)
    start = head.lstrip(b"\xef\xbb\xbf \t\r\n")
    if start.startswith(b"%PDF-") or (b"%PDF-" in head and named not in _TEXTUAL):
        return Format.PDF
    if start.startswith(b"{\\rtf"):
        return Format.RTF
    if head.startswith(b"PK\3\4") and (found := packaged_format(open_zip(io.BytesIO(data)))):
        return found
    if head.startswith(_COMPOUND_FILE) and suffix not in (".msg", ".xls", ".ppt"):
        # The names of its streams. An Outlook message may hold a Word file, hence the endings.
        require("EncryptedPackage".encode("utf-16-le") not in data, ENCRYPTED)
        if "WordDocument".encode("utf-16-le") in data:
            return Format.DOC
    if named in _TEXTUAL:
        return named
    if start.startswith(b"<") and _PAGE.search(head):
        # Intranets export pages under the endings of Word, which opens them.
        require(named in (None, Format.DOC, Format.RTF), "is only a web page. Download it again.")
        return Format.HTML
    require(not named, BROKEN)
    raise UserError(
        "is in a format that meda cannot read. Convert it to PDF, EPUB, DOCX, HTML, Markdown or "
        "text, or a data set to JSONL, CSV or Parquet."
    )


def suffix_in(name: str) -> str:
    """The ending of a file's name or address: in lower case, and before any `.gz`."""
    path = re.split("[?#]", name)[0] if "://" in name else name
    return PurePosixPath(path.lower().removesuffix(".gz")).suffix


def packaged_format(package: zipfile.ZipFile) -> Format | None:
    """None for a ZIP file that is no document."""
    names = set(package.namelist())
    if "META-INF/container.xml" in names:
        return Format.EPUB
    if "[Content_Types].xml" in names and any(name.startswith("word/") for name in names):
        return Format.DOCX
    if {"mimetype", "content.xml"} <= names:
        with open_member(package, package.getinfo("mimetype")) as stream:
            return Format.ODT if b"opendocument.text" in stream.read(99) else None
    return None
