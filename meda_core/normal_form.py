"""The form in which text is stored, and in which a model meets it again."""

import re
import unicodedata
from itertools import groupby

_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
# Control characters other than white space, the soft hyphen, zero-width marks and lone surrogates.
_INVISIBLE = "\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff\ud800-\udfff"
_REPLACED = re.compile(f"[{_INVISIBLE}{''.join(_LIGATURES)}]")
_MANY_MARKS = re.compile(r"[^\0-\u02ff\w]{50,}")


def normalise(text: str) -> str:
    """One line in NFC with single spaces. NFKC would turn 10⁹ into 109."""
    # Most text needs nothing. What is invisible is not printable, and a ligature is not in NFKC.
    if text.isprintable() and "  " not in text and unicodedata.is_normalized("NFKC", text):
        return text.strip()
    text = _REPLACED.sub(lambda match: _LIGATURES.get(match[0], ""), text)
    text = " ".join(text.split())
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MANY_MARKS.sub(_in_order, text))


def _in_order(marks: re.Match[str]) -> str:
    """As NFC orders accents. Its own sorting takes time by the square of their number."""
    parts = "".join(unicodedata.normalize("NFD", mark) for mark in marks[0])
    runs = groupby(parts, lambda part: not unicodedata.combining(part))
    return "".join(part for _, run in runs for part in sorted(run, key=unicodedata.combining))
