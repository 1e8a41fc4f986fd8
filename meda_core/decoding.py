"""Bytes to text."""

import math

from charset_normalizer import from_bytes

from meda_core.errors import require

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""What editors and spreadsheets in western Europe write, least likely to fit by chance first."""


def decode(data: bytes, name: object) -> str:
    """The text of `data`, without a byte order mark. `name` is used in the error."""
    # The library's own ranking takes text such as "MM/ÅÅÅÅ" for a wrong guess.
    matches = from_bytes(
        data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    require(matches, f"{name} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding))
    # One stray byte makes UTF-8 fit only Windows-1252, which would garble every æ, ø and å.
    require(
        match.encoding != "cp1252" or not any(letter.encode() in data for letter in "æøå"),
        f"{name} is UTF-8 with bytes that are not, so it is cut short or mixes encodings. "
        "Save it again as UTF-8.",
    )
    return str(match)
