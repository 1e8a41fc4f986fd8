"""A walk through the part of a tree that can hold text, without recursion."""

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
_NEVER_TEXT = names(
    "annotation annotation-xml audio canvas datalist del embed head iframe input meter noembed "
    "noframes progress rp script select style svg template textarea title video"
)
_FOLDING_ATTRIBUTES = ("aria-expanded", "aria-controls", "data-toggle", "data-bs-toggle")


class Step(Enum):
    ENTER = auto()
    TEXT = auto()
    LEAVE = auto()


def walk(root: LexborNode) -> Iterator[tuple[Step, LexborNode, str]]:
    """Each step in reading order, with its node and the element's tag or the text."""
    ancestors: list[tuple[LexborNode, str]] = []
    node: LexborNode | None = root
    while True:
        if node is None:
            node, tag = ancestors.pop()
            yield Step.LEAVE, node, tag
        elif node.is_text_node:
            yield Step.TEXT, node, node.text_content or ""
        elif node.is_element_node and _holds_text(node, tag := node.tag or "", ancestors):
            yield Step.ENTER, node, tag
            ancestors.append((node, tag))
            node = node.first_child
            continue
        if not ancestors:
            return
        node = node.next


def _holds_text(node: LexborNode, tag: str, ancestors: list[tuple[LexborNode, str]]) -> bool:
    if tag != "button":
        return tag not in _NEVER_TEXT
    # The heading of a folded panel is usually the button that opens it.
    in_heading = any(name in HEADINGS or name == "dt" for _, name in ancestors[-2:])
    return (
        in_heading
        or any(attribute in node.attrs for attribute in _FOLDING_ATTRIBUTES)
        or any(word in node.attrs.sget("class").lower() for word in ("accordion", "collaps"))
    )
