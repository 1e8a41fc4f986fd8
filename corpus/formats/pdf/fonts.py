"""A font's style, and the signs that its codes stand for."""

import re
import unicodedata
from dataclasses import dataclass

from corpus.formats.word.symbols import UNKNOWN, as_drawn

BULLET = "•"

_WINGDINGS_BULLETS = b"\x6e\x76\x9f\xa7\xa8\xd8\xfc"
"""What Word offers for lists. As signs of the Symbol font, these codes are hardly used."""
_NOT_IN_SYMBOL = re.compile("[A-Za-z£³´¹»¥]")
_PRIVATE = {0xF001: "ﬁ", 0xF002: "ﬂ", 0xF6D9: "©", 0xF6DA: "®", 0xF6DB: "™"}
_PRIVATE |= {0xF8E8: "®", 0xF8E9: "©", 0xF8EA: "™"}

_SYMBOL_FONT = re.compile(r"(?:^|\+)(?:Symbol(?:MT|Std|PS)?|StandardSym\w*)(?![a-z])", re.I)
_PICTURE_FONT = re.compile("wingding|webding|dingbat", re.I)
_BOLD = re.compile(
    r"bold|black|heavy|demi|-medi(?!um)|[-.](?:bd|b)\b|CMBX|SFBX|(?-i:Lib\w+[OT]B)", re.I
)
_ITALIC = re.compile(r"ital|oblique|[-.](?:bold)?(?:it|i)\b|CMTI|SFTI|(?-i:Lib\w+[OT]B?I)", re.I)


@dataclass(frozen=True, slots=True)
class Font:
    bold: bool
    italic: bool
    is_symbol: bool
    is_pictures: bool

    @classmethod
    def named(cls, name: str) -> "Font":
        patterns = _BOLD, _ITALIC, _SYMBOL_FONT, _PICTURE_FONT
        return cls(*(pattern.search(name) is not None for pattern in patterns))

    def sign(self, code: int, is_mapped: bool) -> str:
        """The character for a code that PDFium gives, which is the font's own if not mapped."""
        if code > 0x10FFFF:
            return UNKNOWN
        character = chr(code)
        # Windows puts the glyphs of a font without letters at U+F000 and their own code.
        is_shifted = 0xF020 <= code <= 0xF0FF
        if self.is_pictures and (is_shifted or code < 0x100 or not is_mapped):
            return as_drawn(chr(code & 0xFF), "wingdings").replace(UNKNOWN, BULLET)
        if is_shifted:
            if not self.is_symbol and code & 0xFF in _WINGDINGS_BULLETS:
                return BULLET
            return as_drawn(character, "symbol")
        if not is_mapped:
            return UNKNOWN
        # Where the font claims a Latin encoding, µg would be read as mg.
        if self.is_symbol and _NOT_IN_SYMBOL.match(character):
            return as_drawn(character, "symbol")
        if 0xF730 <= code <= 0xF739 or 0xF761 <= code <= 0xF77A or 0xF7E0 <= code <= 0xF7FF:
            return chr(code & 0xFF)  # Adobe's old-style digits and small capitals.
        if unicodedata.category(character) in ("Cc", "Co") or code in (0xFFFE, 0xFFFF):
            return _PRIVATE.get(code, UNKNOWN)
        return character
