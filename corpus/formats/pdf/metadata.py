"""What a PDF says about itself: its title, and whether it reserves text and data mining."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress

import pypdfium2
import pypdfium2.raw as pdfium

from meda_core.normal_form import normalise

_MAX_XMP_BYTES = 4 << 20
_MAX_XMP_STREAMS = 1_000
_NOT_A_TITLE = re.compile(
    r"^(?:Microsoft \w+ - |\(?(?:untitled|anonymous|unspecified|uden titel|about:blank))"
    r"|\.(?:docx?|pdf|indd|qx[dp]|rtf|odt|dvi|tex|html?)$",
    re.I,
)
_XMP_STREAM = re.compile(rb"/Subtype\s*/XML\b.{0,300}?stream\r?\n", re.S)
_PREFIX = re.compile(rb"xmlns:([\w.-]{1,40})\s*=\s*[\"']http://www\.w3\.org/ns/tdmrep/?[\"']")


def stated_title(document: pypdfium2.PdfDocument) -> str:
    """Empty where a program has filled in the name of a file, or a stand-in."""
    with suppress(UnicodeDecodeError):
        title = normalise(document.get_metadata_value("Title"))
        return "" if _NOT_A_TITLE.search(title) else title
    return ""


def tdm_reserved(document: pypdfium2.PdfDocument, data: bytes) -> bool | None:
    """The XMP property `tdm:reservation`. PDFium gives no access to XMP, so it is searched for."""
    if pdfium.FPDF_GetSecurityHandlerRevision(document) != -1:
        decrypted = io.BytesIO()
        document.save(decrypted, flags=pdfium.FPDF_REMOVE_SECURITY)
        data = decrypted.getvalue()
    values = {
        value
        for packet in _packets(data)
        if (prefix := _PREFIX.search(packet))
        for value in re.findall(
            re.escape(prefix[1])
            + rb":reservation(?:\s*=\s*[\"']|[^<>=]{0,20}(?:=[^<>]{0,99})?>)\s*([01])\s*[\"'<]",
            packet,
        )
    }
    return b"1" in values if values else None


def _packets(data: bytes) -> Iterator[bytes]:
    for _, stream in zip(range(_MAX_XMP_STREAMS), _XMP_STREAM.finditer(data), strict=False):
        start = stream.end()
        end = data.find(b"endstream", start, start + _MAX_XMP_BYTES)
        packet = data[start : max(start, end)]
        with suppress(zlib.error):
            packet = zlib.decompressobj().decompress(packet, _MAX_XMP_BYTES)
        yield packet
