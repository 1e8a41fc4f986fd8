"""Inline elements whose text means something else than it would as plain text."""

import re
from enum import Enum, auto

from selectolax.lexbor import LexborNode

from corpus.html.parsing import names
from corpus.html.scripts import footnote_mark, subscript, superscript


class Role(Enum):
    RAISED = auto()
    LOWERED = auto()
    NUMERATOR = auto()
    BRACKETED = auto()
    DEGREE = auto()
    LINK = auto()
    FOOTNOTE = auto()
    UNDERLINED = auto()
    SYMBOL = auto()
    STRUCK = auto()


_TAGS = {"sup": Role.RAISED, "sub": Role.LOWERED, "u": Role.UNDERLINED}
_MATH_CHILDREN = {
    "msup": (None, Role.RAISED),
    "msub": (None, Role.LOWERED),
    "msubsup": (None, Role.LOWERED, Role.RAISED),
    "munder": (None, Role.LOWERED),
    "mover": (None, Role.RAISED),
    "munderover": (None, Role.LOWERED, Role.RAISED),
    "mfrac": (Role.NUMERATOR, Role.BRACKETED),
    "mroot": (Role.BRACKETED, Role.DEGREE),
}
"""MathML gives each child its role by position."""
_CLASSES = {
    **dict.fromkeys(names("sup super superscript"), Role.RAISED),
    "subscript": Role.LOWERED,
    "katex-html": Role.STRUCK,  # A picture of the formula that stands beside it as MathML.
}
_FOOTNOTE = re.compile(r"(?:foot|end|fod)-?note|noteref|\b(?:reference|ref|fn)\b", re.IGNORECASE)
_STYLES = {
    r"vertical-align:super": Role.RAISED,
    r"vertical-align:sub": Role.LOWERED,
    r"text-decoration(?:-line)?:line-through": Role.STRUCK,
    r"(?<![\w-])font-family:['\"]?symbol\b": Role.SYMBOL,
    r"text-decoration(?:-line)?:underline": Role.UNDERLINED,
}
_STYLE = re.compile("|".join(f"({pattern})" for pattern in _STYLES))
_MARK = re.compile(r"[\[(]?\d{1,3}[\])]?")
_MARK_CHARACTERS = 12
_UNDERLINED_SIGNS = {">": "≥", "<": "≤", "+": "±"}
"""How these were typed before keyboards and fonts had them."""
_SYMBOL_KEYS, _SYMBOLS = "abgdeklmD£³»´¸¹®¬¯·", "αβγδεκλµΔ≤≥≈×÷≠→←↓•"
_SYMBOL_FONT = str.maketrans(_SYMBOL_KEYS, _SYMBOLS) | {
    0xF000 + ord(key): sign for key, sign in zip(_SYMBOL_KEYS + "°±", _SYMBOLS + "°±", strict=True)
}
"""In Word's Symbol font "m" is µ, so a microgram would read as a milligram."""


def role_of(node: LexborNode, tag: str) -> Role | None:
    attribute = node.attrs.sget
    if tag in ("span", "sup", "font"):
        if (name := attribute("class")) and _FOOTNOTE.search(name):
            return Role.FOOTNOTE if len(node.text()) <= _MARK_CHARACTERS else _TAGS.get(tag)
        if tag == "sup":
            return Role.RAISED
        # Word processors export formatting as styled spans.
        if (style := attribute("style")) and (
            found := _STYLE.search("".join(style.lower().split()))
        ):
            return list(_STYLES.values())[(found.lastindex or 1) - 1]
        return Role.SYMBOL if attribute("face").lower() == "symbol" else _CLASSES.get(name)
    if tag == "a":
        return Role.LINK if "href" in node.attrs else None
    if tag[0] == "m" and (parent := node.parent) and parent.tag in _MATH_CHILDREN:
        roles = zip(parent.iter(), _MATH_CHILDREN[parent.tag], strict=False)
        return next((role for child, role in roles if child.mem_id == node.mem_id), None)
    return _TAGS.get(tag)


def rewrite(text: str, role: Role, before: str) -> str:
    """`text` has no white space at its ends, and `before` is the character before it."""
    match role:
        case Role.LINK:
            # Marks that only a style sheet raises are known by touching the word before them.
            is_mark = (before.isalnum() or before in ".,%") and _MARK.fullmatch(text)
            return footnote_mark(text) if is_mark else text
        case Role.RAISED:
            return superscript(text)
        case Role.LOWERED:
            return subscript(text, before)
        case Role.NUMERATOR:
            return f"({text})/"
        case Role.BRACKETED:
            return f"({text})"
        case Role.DEGREE:
            return f"^(1/{text})"
        case Role.FOOTNOTE:
            return footnote_mark(text)
        case Role.UNDERLINED:
            return _UNDERLINED_SIGNS.get(text, text)
        case Role.SYMBOL:
            # A longer run is ordinary text that was left in the font by mistake.
            return text.translate(_SYMBOL_FONT) if sum(map(str.isalpha, text)) < 3 else text
        case Role.STRUCK:
            return ""
