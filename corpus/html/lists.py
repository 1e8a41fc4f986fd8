"""The numbers that a browser shows before the items of an `<ol>`. Texts refer to steps by them."""

import re

from selectolax.lexbor import LexborNode

_INTEGER = re.compile(r"\s*([+-]?\d{1,9})")
_STYLE = re.compile(r"list-style(?:-type)?\s*:\s*([\w-]+)")
_TYPES = {
    "lower-alpha": "a",
    "lower-latin": "a",
    "lower-roman": "i",
    "upper-alpha": "A",
    "upper-latin": "A",
    "upper-roman": "I",
    "none": "",
}
_ROMAN_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


class Numbering:
    """Counts the items of one `<ol>`."""

    def __init__(self, node: LexborNode) -> None:
        self.step = -1 if "reversed" in node.attrs else 1
        first = 1 if self.step > 0 else sum(child.tag == "li" for child in node.iter())
        self.number = _integer(node, "start", first)
        self.type = _type_of(node, node.attrs.sget("type") or "1")

    def label(self, item: LexborNode) -> str:
        """Such as "3." or "c.", for the next item. Empty if the page hides it."""
        number = _integer(item, "value", self.number)
        self.number = number + self.step
        if not (kind := _type_of(item, self.type)):
            return ""
        return f"{numeral(number, kind)}."


def numeral(number: int, kind: str) -> str:
    """`kind` is how the first is written: 1, a, A, i or I."""
    text = str(number)
    if kind in "aA" and 0 < number <= 26:
        text = chr(ord("a") + number - 1)
    elif kind in "iI" and 0 < number < 40:
        text = "x" * (number // 10) + _ROMAN_ONES[number % 10]
    return text.upper() if kind.isupper() else text


def _integer(node: LexborNode, attribute: str, default: int) -> int:
    found = _INTEGER.match(node.attrs.sget(attribute))
    return int(found[1]) if found else default


def _type_of(node: LexborNode, default: str) -> str:
    style = _STYLE.search(node.attrs.sget("style"))
    return _TYPES.get(style[1], default) if style else default
