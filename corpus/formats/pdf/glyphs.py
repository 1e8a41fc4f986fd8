"""The characters that PDFium finds on a page, as arrays in the order of drawing."""

import ctypes
from dataclasses import dataclass, fields

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from corpus.formats.pdf import bulk
from corpus.formats.pdf.bulk import Flags, Floats, Integers
from corpus.formats.pdf.fonts import Font

_SPACES = [0x09, 0x20, 0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000, 0xF020]
_LINE_END_HYPHEN = 2
"""PDFium's code for a hyphen or soft hyphen that it takes to end a line."""


@dataclass(slots=True)
class Glyphs:
    """An item for each character that is not white space."""

    code: Integers
    after_space: Flags
    after_guess: Flags
    """Whether PDFium inferred that space from a gap, and the file does not hold it."""
    run: Integers
    """Equal for the characters that one instruction draws."""
    box: Floats
    origin: Floats
    """Where the run begins, on its baseline."""
    angle: Floats
    """In quarter turns."""
    size: Floats
    bold: Flags
    italic: Flags

    def __getitem__(self, chosen: Flags) -> "Glyphs":
        if chosen.all():
            return self
        return Glyphs(*(getattr(self, field.name)[chosen] for field in fields(self)))


def read_glyphs(text_page: pypdfium2.PdfTextPage) -> Glyphs | None:
    page, count = bulk.always(text_page.raw), text_page.count_chars()
    code = bulk.integers("FPDFText_GetUnicode", page, range(count))
    is_space = np.isin(code, _SPACES)
    is_mapped = bulk.integers("FPDFText_HasUnicodeMapError", page, range(count)) == 0
    is_white = (is_space | (code == 0x0A) | (code == 0x0D)) & (is_mapped | (code == 0x20))
    inked = np.flatnonzero(~is_white)
    if not len(inked):
        return None
    indexes = inked.tolist()
    objects = bulk.addresses("FPDFText_GetTextObject", page, indexes)
    box = bulk.outputs("FPDFText_GetLooseCharBox", len(indexes), page, indexes, shape=(1, 4))
    box = box[:, [0, 3, 2, 1]]

    starts_run = np.diff(objects, prepend=-1) != 0
    run, firsts = np.cumsum(starts_run) - 1, inked[starts_run].tolist()
    runs = len(firsts)
    origin = bulk.outputs("FPDFText_GetCharOrigin", runs, page, firsts, shape=(2, 1), dtype="f8")
    a, b, c, d, _, _ = bulk.outputs("FPDFText_GetMatrix", runs, page, firsts, shape=(1, 6)).T
    nominal = bulk.doubles("FPDFText_GetFontSize", page, firsts)
    size = np.abs(nominal * (a * d - b * c)) / np.maximum(np.hypot(a, b), 1e-9)
    angle = np.arctan2(b * nominal, a * nominal) / (np.pi / 2)
    addresses = bulk.addresses("FPDFTextObj_GetFont", bulk.handles(objects[starts_run]))
    distinct, font_of_run = np.unique(addresses, return_inverse=True)
    fonts, font = [_font(address) for address in distinct.tolist()], font_of_run[run]

    code, is_mapped = code[inked], is_mapped[inked]
    code[(code == _LINE_END_HYPHEN) & is_mapped] = ord("-")
    is_space &= is_white
    is_written = is_space.copy()
    spaces = np.flatnonzero(is_space)
    is_written[spaces] = bulk.integers("FPDFText_IsGenerated", page, spaces.tolist()) == 0
    after_space, after_written = (
        np.diff(np.cumsum(flags)[inked], prepend=0) > 0 for flags in (is_space, is_written)
    )
    return Glyphs(
        code=_signs(code, is_mapped, fonts, font),
        after_space=after_space,
        after_guess=after_space & ~after_written,
        run=run,
        box=box,
        origin=origin[run],
        angle=angle[run],
        size=_true_sizes(size[run], box, font),
        bold=np.array([each.bold for each in fonts])[font],
        italic=np.array([each.italic for each in fonts])[font],
    )


def _font(address: int) -> Font:
    name = ctypes.create_string_buffer(256)
    pdfium.FPDFFont_GetBaseFontName(ctypes.cast(address, pdfium.FPDF_FONT), name, len(name))
    return Font.named(name.value.decode("latin-1"))


def _signs(code: Integers, is_mapped: Flags, fonts: list[Font], font: Integers) -> Integers:
    has_signs = np.array([each.is_symbol or each.is_pictures for each in fonts])[font]
    is_control = (code < 0x20) | ((code >= 0x7F) & (code < 0xA0))
    for index in np.flatnonzero(has_signs | ~is_mapped | is_control | (code >= 0xE000)).tolist():
        code[index] = ord(fonts[font[index]].sign(int(code[index]) % 2**32, is_mapped[index]))
    return code


def _true_sizes(size: Floats, box: Floats, font: Integers) -> Floats:
    """A Type 3 font has a scale of its own, so its stated size may be far from what is seen."""
    extent = np.maximum(box[:, 2] - box[:, 0], box[:, 3] - box[:, 1])
    scale = np.bincount(font, extent) / np.maximum(np.bincount(font, size), 1e-9)
    scale = np.where((scale > 4) | (scale < 0.15), 1.5 * scale, 1)
    return np.maximum(np.round(size * scale[font], 1), 0.1)
