"""All the text under a node, as paragraphs."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from selectolax.lexbor import LexborNode

from corpus.document import Kind, Paragraph, to_paragraphs
from corpus.html.scripts import footnote_mark, subscript, superscript
from corpus.html.tables import Block, Table
from corpus.html.walking import BLOCKS, HEADINGS, Step, walk
from meda_core.normal_form import normalise

_KINDS = dict.fromkeys(HEADINGS | {"summary"}, Kind.HEADING) | {"li": Kind.LIST_ITEM}
_BREAK = "\0"
"""Stands for `<br>` while white space is collapsed. The parser lets none through."""
_SPACED_BREAK = re.compile(f" ?{_BREAK} ?")
_ALIGNMENT = re.compile(r"vertical-align\s*:\s*(super|sub)", re.IGNORECASE)
_MARK = re.compile(r"[\[(]?\d{1,3}[\])]?")
_MAX_OPEN_RUNS = 8
"""Each level rewrites all the text inside it."""


class _Role(Enum):
    RAISED = auto()
    LOWERED = auto()
    NUMERATOR = auto()
    DENOMINATOR = auto()
    LINK = auto()
    FOOTNOTE = auto()


_MATH_ROLES = {
    "msup": (None, _Role.RAISED),
    "msub": (None, _Role.LOWERED),
    "msubsup": (None, _Role.LOWERED, _Role.RAISED),
    "mfrac": (_Role.NUMERATOR, _Role.DENOMINATOR),
}
"""MathML gives each child its role by position."""


@dataclass(frozen=True, slots=True)
class _Run:
    """An open inline element whose text is rewritten when it closes."""

    element: int
    role: _Role
    start: int


def paragraphs_of(node: LexborNode) -> tuple[Paragraph, ...]:
    """Everything that is text, shown or folded away, once and in order. The tree is unchanged."""
    reader = _Reader()
    for step, current, value in walk(node):
        if step is Step.TEXT:
            reader.add_text(value)
        elif step is Step.ENTER:
            reader.enter(current, value)
        else:
            reader.leave(current, value)
    reader.end_block()
    return to_paragraphs(reader.outputs[0])


class _Reader:
    def __init__(self) -> None:
        self.outputs: list[list[Block]] = [[]]
        """The finished blocks of the page, and then of each open cell."""
        self.tables: list[Table] = []
        self.kinds = [Kind.TEXT]
        self.parts: list[str] = []
        self.runs: list[_Run] = []
        self.preformatted = 0

    def add_text(self, text: str) -> None:
        if text:
            self.parts.append(text.replace("\n", _BREAK) if self.preformatted else text)

    def enter(self, node: LexborNode, tag: str) -> None:
        if tag == "br":
            self.parts.append(_BREAK)
        elif tag in BLOCKS:
            self.end_block()
            inherited = Kind.TEXT if tag == "table" else self.kinds[-1]
            self.kinds.append(_KINDS.get(tag, inherited))
            self.preformatted += tag == "pre"
            self._enter_table_part(node, tag)
        elif len(self.runs) < _MAX_OPEN_RUNS and (role := _role_of(node, tag)):
            self.runs.append(_Run(node.mem_id, role, len(self.parts)))

    def leave(self, node: LexborNode, tag: str) -> None:
        if tag in BLOCKS:
            self.end_block()
            self.kinds.pop()
            self.preformatted -= tag == "pre"
            if tag == "table":
                self.outputs[-1] += self.tables.pop().blocks()
            elif self.tables and _is_cell(node, tag):
                self.tables[-1].add_cell(node, self.outputs.pop())
        elif self.runs and self.runs[-1].element == node.mem_id:
            self._end_run(self.runs.pop(), node)
        elif tag == "button":
            self.parts.append(" ")

    def end_block(self) -> None:
        # An inline element that holds a block was left open by mistake, and raises nothing.
        self.runs.clear()
        text = _SPACED_BREAK.sub("\n", " ".join("".join(self.parts).split())).strip()
        self.parts.clear()
        if text and normalise(text):
            self.outputs[-1].append((text, self.kinds[-1]))

    def _enter_table_part(self, node: LexborNode, tag: str) -> None:
        if tag == "table":
            self.tables.append(Table(node.attrs.get("role") in ("presentation", "none")))
        elif not self.tables:
            return
        elif _is_cell(node, tag):
            self.outputs.append([])
        elif tag == "tr":
            self.tables[-1].start_row()
        elif tag in ("thead", "tbody", "tfoot"):
            self.tables[-1].start_group()

    def _end_run(self, run: _Run, node: LexborNode) -> None:
        outer = self.runs[-1] if self.runs else None
        if outer and _make_footnote(outer, run, node):
            self.runs[-1] = _Run(outer.element, _Role.FOOTNOTE, outer.start)
            return
        whole = "".join(self.parts[run.start :])
        text = normalise(whole.replace(_BREAK, " "))
        before = self.parts[run.start - 1][-1] if run.start else " "
        if text and (rewritten := _rewrite(text, run.role, before)) != text:
            self.parts[run.start :] = [f"{_edge(whole[0])}{rewritten}{_edge(whole[-1])}"]


def _make_footnote(outer: _Run, inner: _Run, inner_node: LexborNode) -> bool:
    """Whether the two are a raised link, whichever of them is outside."""
    if outer.role is _Role.LINK and inner.role is _Role.RAISED:
        return outer.start == inner.start and inner_node.next is None
    return outer.role is _Role.FOOTNOTE or (outer.role, inner.role) == (_Role.RAISED, _Role.LINK)


def _rewrite(text: str, role: _Role, before: str) -> str:
    match role:
        case _Role.RAISED:
            return superscript(text)
        case _Role.LOWERED:
            return subscript(text, before)
        case _Role.NUMERATOR:
            return f"({text})/"
        case _Role.DENOMINATOR:
            return f"({text})"
        case _Role.FOOTNOTE:
            return footnote_mark(text)
        case _Role.LINK:
            # Marks that only a style sheet raises are known by touching the word before them.
            is_mark = (before.isalnum() or before in ".,%") and _MARK.fullmatch(text)
            return footnote_mark(text) if is_mark else text


def _edge(character: str) -> str:
    return character if character.isspace() or character == _BREAK else ""


def _is_cell(node: LexborNode, tag: str) -> bool:
    return tag in ("td", "th") and node.parent is not None and node.parent.tag == "tr"


def _role_of(node: LexborNode, tag: str) -> _Role | None:
    if tag == "sup":
        return _Role.RAISED
    if tag == "sub":
        return _Role.LOWERED
    if tag == "a" and "href" in node.attrs:
        return _Role.LINK
    if tag.startswith("m") and (parent := node.parent) and parent.tag in _MATH_ROLES:
        roles = zip(parent.iter(), _MATH_ROLES[parent.tag], strict=False)
        return next((role for child, role in roles if child.mem_id == node.mem_id), None)
    # Word processors export raised text as a styled span.
    if tag == "span" and (alignment := _ALIGNMENT.search(node.attrs.sget("style"))):
        return _Role.RAISED if alignment[1].lower() == "super" else _Role.LOWERED
    return None
