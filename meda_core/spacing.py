"""The text preparation of the MeDa-BERT paper (section 2.2), and its unit of size."""

import re

_ALPHANUMERIC = r"[^\W_]"
_MARK = r"(?:[^\w\s]|_)"
_BOUNDARY = re.compile(f"(?<={_ALPHANUMERIC})(?={_MARK})|(?<={_MARK})(?={_ALPHANUMERIC})")
_TOKEN = re.compile(rf"{_ALPHANUMERIC}+|\S")


def add_spacing(text: str) -> str:
    """Put a space wherever a letter or digit meets another character."""
    return _BOUNDARY.sub(" ", text)


def count_tokens(text: str) -> int:
    """Words and punctuation marks: the tokens of Table 1."""
    return len(_TOKEN.findall(text))
