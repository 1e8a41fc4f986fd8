"""Bytes to text."""

from charset_normalizer import from_bytes

from meda_core.errors import UserError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""What editors and spreadsheets in western Europe write. A longer list invites wrong guesses."""


def decode(data: bytes, name: object) -> str:
    """The text of `data`, without a byte order mark. `name` is used in the error."""
    match = from_bytes(
        data, cp_isolation=ENCODINGS, threshold=1.0, preemptive_behaviour=False
    ).best()
    if match is None:
        raise UserError(f"{name} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    return str(match)
