"""A walk through the part of a tree that can hold text, without recursion."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from selectolax.lexbor import LexborNode

from corpus.html.parsing import names

HEADINGS = names("h1 h2 h3 h4 h5 h6")
BLOCKS = HEADINGS | names(
    "address article aside blockquote body caption center dd details dialog dir div dl dt "
    "fieldset figcaption figure footer form header hgroup hr legend li main menu nav ol p pre "
    "search section summary table tbody td tfoot th thead tr ul"
)
TABLE_PARTS = names("tbody td tfoot th thead tr")
"""Taking one of these out would move the other cells into the wrong columns."""
SILENT = names(
    "annotation annotation-xml audio button canvas datalist del embed head iframe input meter "
    "mphantom noembed noframes progress rp s script select strike style svg template textarea "
    "title video"
)
"""Elements whose content is no text, or is struck out. `is_silent` knows the exceptions."""
_LABELS = HEADINGS | names("dt th summary")
_FOLDING_ATTRIBUTES = ("aria-expanded", "aria-controls", "data-toggle", "data-bs-toggle")
_FOLDING_NAME = re.compile("[Aa]ccordion|[Cc]ollaps")


class Step(Enum):
    ENTER = auto()
    TEXT = auto()
    LEAVE = auto()


def walk(root: LexborNode) -> Iterator[tuple[Step, LexborNode, str]]:
    """Each step in reading order, with its node and the element's tag or the text."""
    enter, text, leave = Step
    ancestors: list[tuple[Step, LexborNode, str]] = []
    node: LexborNode | None = root
    while True:
        if node is None:
            yield (step := ancestors.pop())
            node = step[1]
        elif (tag := node.tag or "-") == "-text":
            yield text, node, node.text_content or ""
        elif tag[0] != "-" and not (tag in SILENT and is_silent(node)):
            yield enter, node, tag
            ancestors.append((leave, node, tag))
            node = node.first_child
            continue
        if not ancestors:
            return
        node = node.next


def is_silent(node: LexborNode) -> bool:
    """For an element of `SILENT`. A button is text where it heads a panel, a tab or a column, or
    is a word in a sentence."""
    if node.tag != "button":
        return True
    parent = node.parent
    around = (parent, parent.parent) if parent else ()
    is_heading = any(outer and outer.tag in _LABELS for outer in around)
    is_word = all(each and (each.text_content or "").strip() for each in (node.prev, node.next))
    return not (is_heading or is_word or opens_panel(node) or node.attrs.sget("role") == "tab")


def opens_panel(node: LexborNode) -> bool:
    attributes = node.attrs
    return any(map(attributes.__contains__, _FOLDING_ATTRIBUTES)) or bool(
        _FOLDING_NAME.search(attributes.sget("class"))
    )


def has_text(node: LexborNode) -> bool:
    return any(step is Step.TEXT and value.strip() for step, _, value in walk(node))
