"""The text preparation of the MeDa-BERT paper (section 2.2), and its unit of size."""

import codecs
import re
from typing import Any

_ALPHANUMERIC = r"[^\W_]"
_MARK = r"(?:[^\w\s]|_)"
_BOUNDARY = re.compile(f"(?<={_ALPHANUMERIC})(?={_MARK})|(?<={_MARK})(?={_ALPHANUMERIC})")


def _class_of(character: str) -> str:
    return "a" if character.isalnum() else " " if character.isspace() else "."


def _as_classes(error: Any) -> tuple[str, int]:
    """What stands for characters beyond Latin-1."""
    return "".join(map(_class_of, error.object[error.start : error.end])), error.end


codecs.register_error("meda-classes", _as_classes)
_CLASSES = "".join(_class_of(chr(code)) for code in range(256)).encode()


def add_spacing(text: str) -> str:
    """Put a space wherever a letter or digit meets another character."""
    return _BOUNDARY.sub(" ", text)


def count_tokens(text: str) -> int:
    """Words and punctuation marks: the tokens of Table 1."""
    classes = text.encode("latin-1", "meda-classes").translate(_CLASSES)
    marks = classes.count(b".")
    return marks + classes.replace(b".", b" ").count(b" a") + classes.startswith(b"a")
