"""The bytes of one document, in any format, to paragraphs."""

import gzip
import io
import zlib
from collections.abc import Callable
from importlib import import_module

from corpus.formats.detection import Format, format_of, suffix_in
from corpus.formats.extracted import Extracted
from corpus.formats.shortage import shortage
from corpus.formats.zips import BROKEN
from corpus.html.parsing import PageTooComplex
from meda_core.errors import UserError, first_line, require

MAX_BYTES = 2**30
"""The limit on a document. Books with many pictures come to some hundred MiB."""
MAX_TEXT_BYTES = 256 * 2**20
"""The limit on text or markup, which takes many times its size in memory when it is parsed."""

READERS = {
    Format.PDF: ("pdf.reader", "read_pdf"),
    Format.EPUB: ("epub", "read_epub"),
    Format.DOCX: ("word.reader", "read_docx"),
    Format.DOC: ("office", "read_doc"),
    Format.RTF: ("office", "read_rtf"),
    Format.ODT: ("office", "read_odt"),
    Format.HTML: ("page", "read_page"),
    Format.MARKDOWN: ("markdown", "read_markdown"),
    Format.TEXT: ("text", "read_plain_text"),
}
"""A module of this package and a function in it, so that only the libraries in use are loaded.

A reader's `UserError` reads on from the file's name: "is encrypted. Save…".
"""


def extract(data: bytes, name: str) -> Extracted:
    """One document, gzipped or not. `name` is its path or address, and need have no ending.

    Raises a `UserError` that names it and the cause. A page or a text file may hold no paragraphs.
    """
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_TEXT_BYTES + 1)
            _require_size(len(data), MAX_TEXT_BYTES)
        found = format_of(data, suffix_in(name))
        is_text = found in (Format.HTML, Format.MARKDOWN, Format.TEXT)
        _require_size(len(data), MAX_TEXT_BYTES if is_text else MAX_BYTES)
        return _reader(found)(data)
    except PageTooComplex as error:
        raise UserError(f"{name} cannot be read. {error} Save it as text.") from error
    except UserError as error:
        raise UserError(f"{name} {str(error).lstrip()}") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{name} {BROKEN}") from error
    except (OSError, MemoryError) as error:
        raise UserError(f"{name} {shortage(error)}") from error
    except Exception as error:  # Each library fails on damaged files with errors of its own.
        raise UserError(
            f"{name} could not be read ({first_line(error)}). Save it again, or in another format."
        ) from error


def seconds_for(size: int) -> float:
    """The time that a reader gets for so many bytes. It is many times what any sound file takes."""
    return 60 + 10 * size / 2**20


def _require_size(size: int, limit: int) -> None:
    require(size <= limit, f"is over {limit >> 20:,} MiB. Split it.")


def _reader(found: Format) -> Callable[[bytes], Extracted]:
    module, function = READERS[found]
    loaded = import_module(f"corpus.formats.{module}")
    reader: Callable[[bytes], Extracted] = getattr(loaded, function)
    return reader
