"""A PDF file to paragraphs."""

import pypdfium2

from corpus.document import Kind, to_paragraphs
from corpus.formats.extracted import Extracted
from meda_core.errors import UserError, require


def read_pdf(data: bytes) -> Extracted:
    try:
        with pypdfium2.PdfDocument(data) as document:
            texts = [page.get_textpage().get_text_range() for page in document]
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise UserError("is encrypted. Save a copy without a password.") from error
        raise UserError("is broken, or is not a PDF. Download or save it again.") from error
    paragraphs = to_paragraphs((text.replace("\ufffe", ""), Kind.TEXT) for text in texts)
    require(paragraphs, "is scanned: its pages have no text. Run it through OCR first.")
    return Extracted(paragraphs=paragraphs)
