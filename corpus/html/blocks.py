"""All the text under a node, as paragraphs."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from corpus.document import Kind, Paragraph, to_paragraphs
from corpus.html.lists import Numbering
from corpus.html.parsing import names
from corpus.html.runs import Role, rewrite, role_of
from corpus.html.tables import Block, Table
from corpus.html.walking import BLOCKS, HEADINGS, Step, walk
from meda_core.normal_form import normalise

_KINDS = dict.fromkeys(HEADINGS | {"summary"}, Kind.HEADING) | {"li": Kind.LIST_ITEM}
_TABLE_ROLES = {
    **dict.fromkeys(names("table grid"), "table"),
    **dict.fromkeys(names("cell gridcell"), "td"),
    **dict.fromkeys(names("columnheader rowheader"), "th"),
    "row": "tr",
}
"""Tables that are built of `<div>` and `<span>` say so by these roles."""
_ENCLOSURES = {
    **dict.fromkeys(names("button mspace"), (" ", " ")),
    **dict.fromkeys(names("mfenced mtd"), ("(", ")")),
    "msqrt": ("√(", ")"),
}
_BREAK = "\0"
"""Stands for `<br>` while white space is collapsed. The parser lets none through."""
_SPACED_BREAK = re.compile(f" ?{_BREAK} ?")
_BULLET = re.compile("^(?:[•·▪■●◦\uf0a7\uf0b7] ?)+")
"""Typed before a list item, which then shows two."""
_WORD_BULLET = re.compile(f"{_BULLET.pattern}|^[§Øo] ")
"""Word's lists are paragraphs, and some of its bullets are letters in a font of symbols."""
_MAX_OPEN_RUNS = 8
"""Each level rewrites all the text inside it."""


class _Run(NamedTuple):
    """An open inline element whose text is rewritten when it closes."""

    element: LexborNode
    role: Role
    start: int


class _Block(NamedTuple):
    element: LexborNode | None
    tag: str
    """For a part of a table, the tag that it stands for. Empty for one outside any table."""
    kind: Kind
    numbering: Numbering | None = None


def paragraphs_of(node: LexborNode) -> tuple[Paragraph, ...]:
    """Everything that is text, shown or folded away, once and in order. The tree is unchanged."""
    reader, text, enter = _Reader(), Step.TEXT, Step.ENTER
    for step, current, value in walk(node):
        if step is text:
            reader.add_text(current, value)
        elif step is enter:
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
        self.blocks = [_Block(None, "", Kind.TEXT)]
        self.parts: list[str] = []
        self.runs: list[_Run] = []
        self.label = ""
        """The number of a list item whose first text is still to come."""
        self.preformatted = self.formulas = 0

    def add_text(self, node: LexborNode, text: str) -> None:
        if self.preformatted:
            text = text.replace("\n", _BREAK)
        elif self.formulas and node.parent is not None and node.parent.tag != "mtext":
            text = text.strip("\t\n\r ")  # In a formula, this only indents the markup.
        if text and (self.parts or not text.isspace()):
            self.parts.append(text)

    def enter(self, node: LexborNode, tag: str) -> None:
        if tag == "div" or tag == "span":
            tag = _TABLE_ROLES.get(node.attrs.sget("role"), tag)
        if tag in BLOCKS:
            self.end_block()
            self._enter_block(node, tag)
        elif tag == "br":
            self.parts.append(_BREAK)
        elif tag == "math":
            self.formulas += 1
        elif len(self.runs) < _MAX_OPEN_RUNS and (role := role_of(node, tag)):
            self.runs.append(_Run(node, role, len(self.parts)))
        if tag in _ENCLOSURES:
            self.parts.append(_ENCLOSURES[tag][0])

    def leave(self, node: LexborNode, tag: str) -> None:
        if tag in _ENCLOSURES:
            self.parts.append(_ENCLOSURES[tag][1])
        if node is self.blocks[-1].element:
            self.end_block()
            self._leave_block(node, self.blocks.pop().tag)
        elif self.runs and self.runs[-1].element is node:
            self._end_run(self.runs.pop())
        elif tag == "math":
            self.formulas -= 1

    def end_block(self) -> None:
        # An inline element that holds a block was left open by mistake, and raises nothing.
        self.runs.clear()
        if not self.parts:
            return
        text = " ".join("".join(self.parts).split())
        self.parts.clear()
        if _BREAK in text:
            text = _SPACED_BREAK.sub("\n", text).strip()
        block = self.blocks[-1]
        kind = block.kind
        if block.tag == "p" and _WORD_BULLET.match(text) and _is_word_item(block.element):
            text, kind = _WORD_BULLET.sub("", text), Kind.LIST_ITEM
        elif kind is Kind.LIST_ITEM:
            text = _BULLET.sub("", text)
        if text[:1].isalnum() or normalise(text):
            if self.label and not text.startswith((self.label + " ", self.label[:-1] + ") ")):
                text = f"{self.label} {text}"
            self.label = ""
            self.outputs[-1].append((text, kind))

    def _enter_block(self, node: LexborNode, tag: str) -> None:
        outer = self.blocks[-1]
        kind, numbering = _KINDS.get(tag, outer.kind), None
        if tag == "ol":
            numbering = Numbering(node)
        elif tag == "li" and outer.numbering:
            self.label = f"{self.label} {outer.numbering.label(node)}".strip()
        elif tag == "pre":
            self.preformatted += 1
        elif tag == "table":
            kind = Kind.TEXT
            self.tables.append(Table(node.attrs.get("role") in ("presentation", "none")))
        elif tag in ("td", "th") and outer.tag == "tr":
            self.outputs.append([])
        elif tag == "tr" and self.tables:
            self.tables[-1].start_row()
        elif tag in ("thead", "tbody", "tfoot") and self.tables:
            self.tables[-1].start_group()
        elif tag in ("td", "th", "tr"):
            tag = ""
        self.blocks.append(_Block(node, tag, kind, numbering))

    def _leave_block(self, node: LexborNode, tag: str) -> None:
        if tag == "li":
            self.label = ""
        elif tag == "pre":
            self.preformatted -= 1
        elif tag == "table":
            self.outputs[-1] += self.tables.pop().blocks()
        elif tag in ("td", "th"):
            self.tables[-1].add_cell(node, tag == "th", self.outputs.pop())

    def _end_run(self, run: _Run) -> None:
        if self.runs and _make_footnote(self.runs[-1], run):
            self.runs[-1] = self.runs[-1]._replace(role=Role.FOOTNOTE)
            return
        whole = "".join(self.parts[run.start :])
        text = normalise(whole.replace(_BREAK, " "))
        before = self.parts[run.start - 1][-1] if run.start else " "
        if text and (rewritten := rewrite(text, run.role, before)) != text:
            self.parts[run.start :] = filter(None, [_edge(whole[0]), rewritten, _edge(whole[-1])])


def _make_footnote(outer: _Run, inner: _Run) -> bool:
    """Whether the two are a raised link, whichever of them is outside."""
    if outer.role is Role.LINK and inner.role in (Role.RAISED, Role.FOOTNOTE):
        return outer.start == inner.start and inner.element.next is None
    is_link = inner.role in (Role.LINK, Role.FOOTNOTE)
    return outer.role is Role.FOOTNOTE or (outer.role is Role.RAISED and is_link)


def _is_word_item(node: LexborNode | None) -> bool:
    return node is not None and (
        "MsoList" in node.attrs.sget("class") or "mso-list" in node.attrs.sget("style")
    )


def _edge(character: str) -> str:
    return character if character.isspace() or character == _BREAK else ""
