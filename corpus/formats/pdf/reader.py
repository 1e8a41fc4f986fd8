"""A PDF file to paragraphs, or to the reason why it has none."""

import threading
from contextlib import closing
from dataclasses import dataclass, field

import pypdfium2
import pypdfium2.raw as pdfium

from corpus.document import Kind, to_paragraphs
from corpus.formats.extracted import Extracted
from corpus.formats.pdf.drawings import read_drawings
from corpus.formats.pdf.furniture import remove_furniture
from corpus.formats.pdf.geometry import Sheet, usual_size
from corpus.formats.pdf.glyphs import read_glyphs
from corpus.formats.pdf.lines import read_lines
from corpus.formats.pdf.metadata import stated_title, tdm_reserved
from corpus.formats.pdf.paragraphs import read_paragraphs
from corpus.formats.pdf.sheets import to_sheets
from corpus.formats.word.symbols import UNKNOWN
from meda_core.errors import UserError, require

MAX_PAGES = 10_000
MAX_CHARACTERS = 50_000_000
MAX_PAGE_CHARACTERS = 200_000

_BROKEN = "is broken or cut short, or is not a PDF. Download or save it again."
_OCR = "Run it through OCR, such as ocrmypdf."
_PDFIUM = threading.Lock()
"""PDFium may be used by one thread at a time."""


@dataclass(slots=True)
class _Pages:
    count: int
    sheets: list[Sheet] = field(default_factory=list)
    characters: int = 0
    pictured: set[int] = field(default_factory=set)
    """Those that show something which may be text, though it is not stored as text."""
    broken: int = 0


def read_pdf(data: bytes) -> Extracted:
    """Raises `UserError` for a file that is broken, encrypted, scanned or over the limits."""
    with _PDFIUM:
        try:
            with closing(pypdfium2.PdfDocument(data)) as document:
                pages = _read_pages(document)
                title, reserved = stated_title(document), tdm_reserved(document, data)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
                raise UserError("is encrypted. Save a copy without a password.") from error
            raise UserError(_BROKEN) from error
    # PDFium opens what is left of a download that stopped, and finds the lost pages empty.
    has_gaps = len({sheet.page for sheet in pages.sheets}) < pages.count
    require(not has_gaps or b"%%EOF" in data[-4096:], _BROKEN)

    body_size = usual_size(piece for sheet in pages.sheets for piece in sheet.pieces)
    remove_furniture(pages.sheets, body_size)
    lines = [line for sheet in pages.sheets for line in read_lines(sheet)]
    paragraphs = to_paragraphs(read_paragraphs(lines, body_size))
    scanned = pages.pictured - {sheet.page for sheet in pages.sheets if sheet.pieces}
    if not paragraphs:
        require(not pages.broken, _BROKEN)
        raise UserError(
            f"is scanned: its pages have no text. {_OCR}" if scanned else "has no text."
        )

    texts = [paragraph.text for paragraph in paragraphs]
    require(
        sum(text.count(UNKNOWN) for text in texts) * 2 < sum(len(t) - t.count(" ") for t in texts),
        f"has fonts that do not say which letters they draw, so its text is unreadable. {_OCR}",
    )
    headings = (paragraph.text for paragraph in paragraphs[:5] if paragraph.kind is Kind.HEADING)
    return Extracted(
        paragraphs=paragraphs,
        title=title or next(headings, ""),
        tdm_reserved=reserved,
        notes=_notes(pages, len(scanned), texts),
    )


def _read_pages(document: pypdfium2.PdfDocument) -> _Pages:
    pages = _Pages(len(document))
    require(pages.count <= MAX_PAGES, f"has more than {MAX_PAGES:,} pages. Split it into parts.")
    for index in range(pages.count):
        try:
            with closing(document[index]) as page:
                _read_page(page, index + 1, pages)
        except pypdfium2.PdfiumError:
            pages.broken += 1
    return pages


def _read_page(page: pypdfium2.PdfPage, number: int, pages: _Pages) -> None:
    text_page = page.get_textpage()
    count = text_page.count_chars()
    pages.characters += count
    require(
        count <= MAX_PAGE_CHARACTERS,
        f"has more than {MAX_PAGE_CHARACTERS:,} characters on page {number}. Remove that page.",
    )
    require(
        pages.characters <= MAX_CHARACTERS,
        f"has more than {MAX_CHARACTERS:,} characters. Split it into parts.",
    )
    glyphs, drawings = read_glyphs(text_page), read_drawings(page)
    if glyphs:
        pages.sheets += to_sheets(number, page.get_bbox(), glyphs, drawings)
    least_area = 0.2 * page.get_width() * page.get_height() if glyphs else 0
    if drawings.picture_area > least_area or drawings.paths > 200:
        pages.pictured.add(number)


def _notes(pages: _Pages, scanned: int, texts: list[str]) -> tuple[str, ...]:
    unmapped = sum(UNKNOWN in text for text in texts)
    notes = {
        f"{scanned} of {pages.count} pages had no text, and may be scanned. {_OCR}": scanned,
        f"{pages.broken} of {pages.count} pages are broken, and were left out.": pages.broken,
        f"{unmapped} of {len(texts)} paragraphs have characters that their font does not name, "
        f"shown as {UNKNOWN}.": unmapped,
    }
    return tuple(note for note, count in notes.items() if count)
