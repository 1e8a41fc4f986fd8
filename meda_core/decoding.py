"""Bytes to text."""

import codecs
import math
import re

from charset_normalizer import CharsetMatch, from_bytes

from meda_core.errors import UserError, require

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""What editors and spreadsheets in western Europe write, least likely to fit by chance first."""
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_GARBLED = re.compile("Ã[¦¸¥]|[a-z][¾¿Œ›][a-z]")
"""How æ, ø and å in other encodings look in Windows-1252."""


def decode(data: bytes, name: object) -> str:
    """The text of `data`, without a byte order mark. `name` is used in the error."""
    return str(_match(data, name))


def encoding_of(data: bytes, name: object) -> str:
    """One of `ENCODINGS`, or `utf_8_sig`."""
    return "utf_8_sig" if data.startswith(codecs.BOM_UTF8) else _match(data, name).encoding


def undecodable(name: object) -> UserError:
    return UserError(
        f"{name} is cut short, mixes encodings or has an old Mac or DOS one. Save it as UTF-8."
    )


def _match(data: bytes, name: object) -> CharsetMatch:
    # The library's own ranking takes text such as "MM/ÅÅÅÅ" for a wrong guess.
    matches = from_bytes(
        data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    require(matches, f"{name} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding))
    # Almost any bytes fit Windows-1252.
    if match.encoding == "cp1252" and _GARBLED.search(str(match)):
        raise undecodable(name)
    return match
