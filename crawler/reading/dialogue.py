"""Where the markup of a reader's question page says that a question or an answer begins or ends."""

import re
from collections.abc import Iterator, Set
from enum import StrEnum

from selectolax.lexbor import LexborNode

from corpus.document import Paragraph
from corpus.html.blocks import paragraphs_of
from corpus.html.parsing import PageTooComplex, names
from corpus.html.walking import BLOCKS, HEADINGS, Step, walk
from meda_core.normal_form import normalise


class Mark(StrEnum):
    """A border between speakers. As a Unicode noncharacter, it travels in the text it precedes."""

    QUESTION = "\ufdd0"
    ANSWER = "\ufdd1"
    """An element that is named as the answer."""
    INNER_LABEL = "\ufdd2"
    """A label such as "Svar" inside such an element."""
    LABEL = "\ufdd3"
    """A label anywhere else."""
    CLOSE = "\ufdd4"
    END = "\ufdd5"
    """The start of related questions, comments and the like."""


MAX_ANSWERS = 200
"""On one page. Each takes a pass over the text around it."""

_MARK = re.compile(f"([{''.join(Mark)}])")
_ANSWER_NAMES = names("answer svar svaret ekspertsvar laegesvar")
_QUESTION_NAMES = names("question spoergsmaal spoergsmal sporgsmaal sporgsmal spørgsmål followup")
_END_NAMES = names("comment comments kommentar kommentarer questions related relaterede")
_NOT_THE_TEXT = names(
    "author btn button count date form has heading label link list meta no reader teaser title "
    "user with"
)
_EXPERT = r"(?:\w*læge|\w*ekspert|\w*doktor|\w*olog|psykiater|jordemoder|sygeplejerske|diætist)"
_ANSWER_LABEL = re.compile(
    rf"(?:svar(?:et)?(?: \d+| på (?:dit )?spørgsmål(?:et)?"
    rf"| fra [^:?]{{0,50}}{_EXPERT}[^:?]{{0,60}})?"
    rf"|{_EXPERT}\w* svar(?:er)?) ?[:.]?"
)
_QUESTION_LABEL = re.compile(r"(?:\w+ )?spørgsmål(?:et)?(?: \d+| fra [^:]{1,60})? ?(?:[:.].*)?")
_END_LABEL = re.compile(
    r"spørgsmål|spørger|opfølg|relatere|lignende|kommentar|brevkasse|læser|mest læst"
    r"|\b(?:læs|se) (?:også|mere)|\b(?:andre|flere|seneste|tidligere) svar"
    r"|\b(?:jeg|mig|min|mit|mine|vores)\b(?! (?:råd|anbefaling|vurdering|konklusion|svar))"
)
_PLAIN_LABEL = re.compile(r"\s*(spørgsmål|svar) ?:", re.IGNORECASE)
_LEAD_INS = names("b strong dt th legend summary")


def turns_of(
    body: LexborNode, *, answers: Set[int], muted: Set[int], teasers: Set[int]
) -> Iterator[Mark | Paragraph]:
    """The page's paragraphs with the marks between them. This changes the tree.

    The sets hold `mem_id`s: of elements known to be answers, and of those whose text is left out.
    A muted element can end an answer, but never begin one.
    """
    marker = _Marker(answers, muted, teasers)
    for step, node, value in walk(body):
        if step is Step.TEXT:
            marker.read(node, value)
        elif step is Step.ENTER:
            marker.enter(node, value)
        else:
            marker.leave(node, value)
    for node, text in marker.edits:
        node.insert_before(text)
        node.decompose()
    for paragraph in paragraphs_of(body):
        pieces = _MARK.split(paragraph.text)
        for index, piece in enumerate(pieces):
            if index % 2:
                yield Mark(piece)
            elif text := piece.strip(" :|") if index else piece.rstrip(" |"):
                yield Paragraph(text, paragraph.kind)


class _Marker:
    def __init__(self, answers: Set[int], muted: Set[int], teasers: Set[int]) -> None:
        self._known_answers, self._known_muted, self._teasers = answers, muted, teasers
        self.edits: list[tuple[LexborNode, str]] = []
        self._marks = ""
        self._at_block_start = True
        self._plain_question = False
        self._sections = 0
        # The open elements of each sort.
        self._muted: set[int] = set()
        self._answers: set[int] = set()
        self._questions: set[int] = set()
        self._closing: set[int] = set()
        self._label_rank = ""
        """A heading of this rank or above ends a labelled answer."""

    def read(self, node: LexborNode, text: str) -> None:
        if not text.strip():
            return
        label = _PLAIN_LABEL.match(text) if self._at_block_start else None
        self._at_block_start = False
        if self._muted or node.mem_id in self._teasers:
            self.edits.append((node, " "))
        elif label and (mark := self._plain_mark(label[1].lower(), node)):
            self.edits.append((node, self._marks + mark + _MARK.sub("", text[label.end() :])))
            self._marks = ""
        elif self._marks or _MARK.search(text):
            self.edits.append((node, self._marks + _MARK.sub("", text)))
            self._marks = ""

    def enter(self, node: LexborNode, tag: str) -> None:
        key, named = node.mem_id, _named_as(node)
        self._at_block_start |= tag in BLOCKS or tag == "br"
        is_lead_in = tag in HEADINGS or (self._at_block_start and tag in _LEAD_INS)
        is_lead_in |= tag == "p" and _PLAIN_LABEL.fullmatch(node.text().rstrip()) is not None
        label = normalise(node.text()).casefold() if is_lead_in or named or _is_label(node) else ""
        if key in self._known_muted or (named is not Mark.ANSWER and _is_quotation(node, tag)):
            self._muted.add(key)
        if key in self._teasers or named is Mark.END or (tag == "h1" and self._answers):
            self._marks += Mark.END
            self._muted.add(key)
        elif _ANSWER_LABEL.fullmatch(label):
            self._enter_label(node, tag)
        elif named is Mark.ANSWER or key in self._known_answers:
            if not self._muted and not self._answers:
                self._marks += Mark.ANSWER
                self._answers.add(key)
                self._closing.add(key)
        elif named is Mark.QUESTION:
            self._marks += Mark.QUESTION
            self._questions.add(key)
        elif _QUESTION_LABEL.fullmatch(label):
            self._marks += Mark.QUESTION
        elif _END_LABEL.search(label):
            self._marks += Mark.END
        elif self._ends_answer(tag):
            self._marks += Mark.CLOSE

    def leave(self, node: LexborNode, tag: str) -> None:
        key = node.mem_id
        self._at_block_start |= tag in BLOCKS
        if key in self._closing:
            self._marks += Mark.CLOSE
        for elements in (self._muted, self._answers, self._questions, self._closing):
            elements.discard(key)

    def _plain_mark(self, word: str, node: LexborNode) -> Mark | None:
        """Without emphasis, "Svar:" is a label only if the question had a like one."""
        if word == "spørgsmål":
            self._plain_question = True
            return Mark.QUESTION
        if not self._plain_question or self._questions or self._answers:
            return None
        self._label_rank = "h6"
        self._open_section(node)
        return Mark.LABEL

    def _ends_answer(self, tag: str) -> bool:
        if tag == "hr":
            # Marks are still waiting for text when the line only underlines a label.
            return not self._marks
        return tag in HEADINGS and tag <= self._label_rank and not self._answers

    def _enter_label(self, node: LexborNode, tag: str) -> None:
        # In a question, "Svar:" introduces a test result. As a link, it is a reply button.
        in_question = self._questions and not self._answers
        if not (self._muted or in_question or tag in ("a", "h1") or node.css_first("a")):
            self._marks += Mark.INNER_LABEL if self._answers else Mark.LABEL
            self._label_rank = tag if tag in HEADINGS else "h6"
            if not self._answers:
                self._open_section(node)
        self._muted.add(node.mem_id)

    def _open_section(self, label: LexborNode) -> None:
        self._sections += 1
        if self._sections > MAX_ANSWERS:
            raise PageTooComplex(f"The page has over {MAX_ANSWERS} answers.")
        self._closing.add(_section_of(label).mem_id)


def _section_of(label: LexborNode) -> LexborNode:
    """The nearest element that holds more than the label and the label's own paragraph."""
    node, text = label, label.text().strip()
    while node.parent is not None and (
        node.tag == "p" or node.tag not in BLOCKS or node.text().strip() == text
    ):
        node = node.parent
    return node


def _is_quotation(node: LexborNode, tag: str) -> bool:
    """A reader's words are quoted in a block of their own, or in a paragraph set in italics."""
    if tag in ("em", "i") and node.parent is not None and node.parent.tag == "p":
        return node.text().strip() == node.parent.text().strip()
    return tag == "blockquote"


def _is_label(node: LexborNode) -> bool:
    return bool(re.search("label|title|heading|bold", node.attrs.sget("class")))


def _named_as(node: LexborNode) -> Mark | None:
    """What the class, id or microdata of an element call it."""
    given = " ".join(node.attrs.sget(name) for name in ("class", "id", "itemprop"))
    if not given.strip():
        return None
    found = set()
    for name in re.sub("(?<=[a-z])(?=[A-Z])", "-", given).casefold().split():
        words = set(re.findall(r"[^\W\d_]+", name.replace("follow-up", "followup")))
        # In "question__answer" the last part names the element, and "question-answer" holds both.
        own = set(re.findall(r"[^\W\d_]+", name.rpartition("__")[2]))
        if words & _END_NAMES and not words & {"has", "with"}:
            found.add(Mark.END)
        elif own & _ANSWER_NAMES and not own & (_QUESTION_NAMES | _NOT_THE_TEXT):
            found.add(Mark.ANSWER)
        elif words & _QUESTION_NAMES and not words & _ANSWER_NAMES:
            found.add(Mark.QUESTION)
    # An element around the page's title is the whole page, whatever it is called.
    if not found or (node.tag != "h1" and node.css_first("h1") is not None):
        return None
    return next(mark for mark in (Mark.END, Mark.QUESTION, Mark.ANSWER) if mark in found)
