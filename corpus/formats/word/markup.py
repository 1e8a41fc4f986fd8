"""The body of a document, as HTML."""

import re
from dataclasses import dataclass, field
from html import escape
from itertools import groupby

from corpus.formats.package import Element
from corpus.formats.word.elements import (
    Settings,
    attribute,
    is_on,
    name_of,
    number,
    properties,
    value,
)
from corpus.formats.word.equations import equation_markup
from corpus.formats.word.fields import Fields, symbol_of
from corpus.formats.word.numbering import Numbering
from corpus.formats.word.styles import Styles
from corpus.formats.word.symbols import as_drawn
from corpus.formats.word.tables import table_markup
from corpus.html.parsing import names
from corpus.html.scripts import footnote_mark

_NOT_TEXT = names("del moveFrom rt pPr rPr tcPr sdtPr sdtEndPr sectPr")
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "<br>", "cr": "<br>", "noBreakHyphen": "-"}
_SCRIPTS = {"superscript": "sup", "subscript": "sub"}
_SHIFT_HALF_POINTS = 4
"""A number that is raised or lowered by hand this much is an exponent or an index."""
_NUMBER = re.compile(r"[-−–+]?\d{0,3}\s*")
_TAB_BETWEEN_DIGITS = re.compile(r"(?<=\d)\t+(?=\d)")


@dataclass(slots=True)
class _Line:
    """A paragraph as it is read."""

    style: str = ""
    runs: list[tuple[str, str]] = field(default_factory=list)
    """Each with `sup`, `sub` or nothing, and its markup."""
    boxes: list[str] = field(default_factory=list)
    """Text boxes are anchored anywhere in a sentence, and are read after its paragraph."""

    def markup(self, tag: str, label: str = "") -> str:
        # Word cuts runs at will, and `1,5` in three raised runs is one exponent.
        parts = []
        for script, runs in groupby(self.runs, lambda run: run[0]):
            text = "".join(markup for _, markup in runs)
            parts.append(f"<{script}>{text}</{script}>" if script else text)
        # With only a space between them, 5 and 100 would read as 5 100.
        text = _TAB_BETWEEN_DIGITS.sub(" | ", "".join(parts))
        if label and text.strip():
            is_run_in = label[-1].isdigit() and text.lstrip()[0].isdigit()
            text = f"{escape(label)}{'.' if is_run_in else ''} {text}"
        return (f"<{tag}>{text}</{tag}>" if text else "") + "".join(self.boxes)


class Writer:
    def __init__(self, styles: Styles, numbering: Numbering) -> None:
        self._numbering = numbering
        self._styles = styles
        self._fields = Fields()
        self.cited: dict[tuple[str, str], int] = {}
        """The number of each note that the text refers to, by its kind and id."""

    def blocks(self, container: Element) -> str:
        """The paragraphs and tables of a body, a cell, a text box or a note."""
        output, line = [], _Line()
        for block in self._blocks_in(container):
            if name_of(block) == "tbl":
                output += [line.markup("p"), table_markup(block, self.blocks)]
                line = _Line()
                continue
            own = properties(block, "pPr")
            line.style = value(own, "pStyle")
            self._inline(block, line)
            # A paragraph whose mark is deleted runs on into the next.
            if not any(name_of(each) in ("del", "moveFrom") for each in own.get("rPr", ())):
                tag = self._styles.tag_of(own)
                label = self._numbering.label(self._styles.list_of(own))
                output.append(line.markup(tag, label) if tag else "")
                line = _Line()
        return "".join(output) + line.markup("p")

    def _blocks_in(self, container: Element) -> list[Element]:
        found = []
        for child in _visible(container):
            found += [child] if name_of(child) in ("p", "tbl") else self._blocks_in(child)
        return found

    def _inline(self, element: Element, line: _Line, run: Settings | None = None) -> None:
        for child in _visible(element):
            match name := name_of(child):
                case "r":
                    settings = self._styles.of_run(properties(child, "rPr"), line.style)
                    self._inline(child, line, settings)
                case "instrText":
                    self._fields.add_code(child.text or "")
                case "fldChar":
                    self._add(line, escape(self._fields.mark(child)), run)
                case "t":
                    self._add(line, escape(as_drawn(child.text or "", _font(run))), run)
                case "sym":
                    sign = chr(int(attribute(child, "char") or "20", 16))
                    self._add(line, escape(as_drawn(sign, attribute(child, "font"))), run)
                case "fldSimple" if not len(child):
                    self._add(line, escape(symbol_of(attribute(child, "instr"))), run)
                case "footnoteReference" | "endnoteReference" if not _is_hidden(run or {}):
                    key = (name.removesuffix("Reference"), attribute(child, "id"))
                    mark = self.cited.setdefault(key, len(self.cited) + 1)
                    self._add(line, footnote_mark(str(mark)), None)
                case "oMath":
                    self._add(line, equation_markup(child), None)
                case "txbxContent" if not _is_hidden(run or {}):
                    fields, self._fields = self._fields, Fields()
                    line.boxes.append(self.blocks(child))
                    self._fields = fields
                case _ if name in _SIGNS:
                    self._add(line, _SIGNS[name], run)
                case _:
                    self._inline(child, line, run)

    def _add(self, line: _Line, markup: str, run: Settings | None) -> None:
        if not markup or self._fields.is_in_code:
            return
        if not run:
            line.runs.append(("", markup))
        elif not _is_hidden(run):
            line.runs.append((_script(run, markup), markup))


def _visible(element: Element) -> list[Element]:
    """The children that can hold text."""
    name = name_of(element)
    if name == "sdt" and is_on(properties(element, "sdtPr"), "showingPlcHdr"):
        return []
    if name == "AlternateContent":
        # The same drawing is stored once for each generation of Word.
        with_text = (each for each in element if each.find(".//{*}t") is not None)
        return list(next(with_text, ()))
    return [child for child in element if name_of(child) not in _NOT_TEXT]


def _is_hidden(run: Settings) -> bool:
    """A dose that is struck out is as much deleted as one in a tracked change."""
    return is_on(run, "vanish") or is_on(run, "strike") or is_on(run, "dstrike")


def _font(run: Settings | None) -> str:
    return attribute(run["rFonts"], "ascii") if run and "rFonts" in run else ""


def _script(run: Settings, markup: str) -> str:
    shift = number(run, "position")
    if abs(shift) >= _SHIFT_HALF_POINTS and _NUMBER.fullmatch(markup):
        return "sup" if shift > 0 else "sub"
    return _SCRIPTS.get(value(run, "vertAlign"), "")
