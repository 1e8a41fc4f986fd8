"""Fields, such as references and form boxes: a code that is not text, and then its result."""

import re
from dataclasses import dataclass

from corpus.formats.package import Element
from corpus.formats.word.elements import attribute, is_on, number, settings_in
from corpus.formats.word.symbols import as_drawn

_SYMBOL = re.compile(r'\s*SYMBOL\s+(\d{1,3})\s.*?\\f\s*"([^"]+)"', re.IGNORECASE)


@dataclass(slots=True)
class _Field:
    code: str = ""
    has_result: bool = False


class Fields:
    """Follows fields as they open and close. They nest, and may run over many paragraphs."""

    def __init__(self) -> None:
        self._open: list[_Field] = []
        self._without_result = 0

    @property
    def is_in_code(self) -> bool:
        """Whether text here is the result of a field that is only part of another's code."""
        own = bool(self._open) and not self._open[-1].has_result
        return self._without_result > own

    def add_code(self, code: str) -> None:
        if self._open:
            self._open[-1].code += code

    def mark(self, element: Element) -> str:
        """Take in a `fldChar`, and return what Word draws in its place."""
        kind = attribute(element, "fldCharType")
        if kind == "begin":
            self._open.append(_Field())
            self._without_result += 1
            return _form_value(element)
        if not self._open:
            return ""
        field = self._open.pop() if kind == "end" else self._open[-1]
        if field.has_result:
            return ""
        field.has_result = True
        self._without_result -= 1
        return symbol_of(field.code) if kind == "end" else ""


def symbol_of(code: str) -> str:
    """The sign that a SYMBOL field stands for. Word stores no result for it."""
    found = _SYMBOL.match(code)
    return as_drawn(chr(int(found[1])), found[2]) if found else ""


def _form_value(element: Element) -> str:
    if (box := element.find("{*}ffData/{*}checkBox")) is not None:
        state = settings_in(box)
        return "☒" if is_on(state, "checked" if "checked" in state else "default") else "☐"
    if (choice := element.find("{*}ffData/{*}ddList")) is not None:
        entries = dict(enumerate(map(attribute, choice.iterfind("{*}listEntry"))))
        state = settings_in(choice)
        return entries.get(number(state, "result", number(state, "default")), "")
    return ""
