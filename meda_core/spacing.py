"""The text preparation of the MeDa-BERT paper (section 2.2), and its unit of size."""

import re

_ALPHANUMERIC = r"[^\W_]"
_MARK = r"(?:[^\w\s]|_)"
_BOUNDARY = re.compile(f"(?<={_ALPHANUMERIC})(?={_MARK})|(?<={_MARK})(?={_ALPHANUMERIC})")
_BEYOND_LATIN_1 = re.compile("[^\x00-\xff]")


def _class_of(character: str) -> str:
    return "a" if character.isalnum() else " " if character.isspace() else "."


_CLASSES = "".join(_class_of(chr(code)) for code in range(256)).encode()


def add_spacing(text: str) -> str:
    """Put a space wherever a letter or digit meets another character."""
    return _BOUNDARY.sub(" ", text)


def count_tokens(text: str) -> int:
    """Words and punctuation marks: the tokens of Table 1."""
    try:
        data = text.encode("latin-1")
    except UnicodeEncodeError:
        data = _BEYOND_LATIN_1.sub(lambda find: _class_of(find[0]), text).encode("latin-1")
    classes = data.translate(_CLASSES)
    marks = classes.count(b".")
    return marks + classes.replace(b".", b" ").count(b" a") + classes.startswith(b"a")
