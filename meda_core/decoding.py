"""Bytes to text."""

import math
import re

from charset_normalizer import from_bytes

from meda_core.errors import require

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""What editors and spreadsheets in western Europe write, least likely to fit by chance first."""
_GARBLED = re.compile("Ã[¦¸¥]|[a-z][¾¿Œ›][a-z]")
"""How æ, ø and å in other encodings look in Windows-1252."""


def decode(data: bytes, name: object) -> str:
    """The text of `data`, without a byte order mark. `name` is used in the error."""
    # The library's own ranking takes text such as "MM/ÅÅÅÅ" for a wrong guess.
    matches = from_bytes(
        data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    require(matches, f"{name} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding))
    text = str(match)
    # Almost any bytes fit Windows-1252.
    require(
        match.encoding != "cp1252" or not _GARBLED.search(text),
        f"{name} is cut short, mixes encodings or has an old Mac or DOS one. Save it as UTF-8.",
    )
    return text
