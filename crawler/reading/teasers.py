"""Teasers: what a page shows of a reader's question or a forum thread that it links to."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from corpus.html.walking import BLOCKS, HEADINGS

MAX_CARD_CHARACTERS = 800
TITLE_WORDS = 4
"""A link text of this length is taken for the title of the question."""

_CARD_NAME = re.compile("teaser|card|item|excerpt|preview|question|sp(?:oe|o|ø)rgsm|brevkasse")
_READ_MORE = re.compile(r"\b(?:læs|se|vis) (?:mere|hele|videre|resten|(?:\w+ )?svar|spørgsmål)")
_ANY_HEADING = ", ".join(sorted(HEADINGS))


def find_teasers(anchors: Iterable[LexborNode]) -> list[LexborNode]:
    """The elements that belong to each of these links, as far as the markup shows it."""
    return [node for anchor in anchors for node in _teaser_of(anchor)]


def remove_teasers(anchors: Iterable[LexborNode]) -> None:
    for node in find_teasers(anchors):
        node.decompose(recursive=False)


def _teaser_of(anchor: LexborNode) -> list[LexborNode]:
    label = anchor.text().strip()
    block: LexborNode | None = None
    card: LexborNode | None = None
    for node in _small_ancestors(anchor):
        if block is None and node.tag in BLOCKS:
            block = node
            if node.tag == "p" and _is_mention(anchor, node):
                return []
        if _is_card(node, label):
            card = node
    if card is not None:
        return [card]
    if block is not None and (block.tag in HEADINGS or block.tag == "dt"):
        return [block, *_excerpt_after(block)]
    goes_on = _READ_MORE.match(label.lower())
    whole = anchor
    if block is not None and (block.tag == "p" or (goes_on and block.css_first("p") is None)):
        whole = block
    if goes_on and len(whole.text().split()) <= TITLE_WORDS:
        return [whole, *_excerpt_before(whole)]
    return [whole]


def _is_card(node: LexborNode, label: str) -> bool:
    if node.tag in ("li", "tr") or _CARD_NAME.search(node.attrs.sget("class").lower()):
        return True
    text = node.text().strip()
    return node.tag in ("article", "div") and text != label != "" and text.startswith(label)


def _small_ancestors(anchor: LexborNode) -> Iterable[LexborNode]:
    """Outwards from the link, for as long as the element could be about that link alone."""
    node, href = anchor.parent, anchor.attrs.get("href")
    while node is not None and node.tag not in ("main", "body", "html"):
        is_text = node.tag == "p"
        if not is_text and (
            len(node.text().strip()) > MAX_CARD_CHARACTERS
            or node.css_first("h1") is not None
            or len(node.css(_ANY_HEADING)) > 1
            or (node.tag != "li" and {a.attrs.get("href") for a in node.css("a[href]")} - {href})
        ):
            return
        yield node
        node = node.parent


def _is_mention(anchor: LexborNode, paragraph: LexborNode) -> bool:
    """Whether the link is a few words in the editor's own sentence."""
    text = anchor.text().lower()
    return (
        len(text.split()) < TITLE_WORDS
        and 2 * len(text) < len(paragraph.text())
        and not _READ_MORE.search(text)
        and not re.search(r"(?i)\b(?:jeg|min|mit|mine|læs også|se også)\b", paragraph.text())
    )


def _excerpt_after(heading: LexborNode) -> list[LexborNode]:
    found, node = [], heading.next
    while node is not None and node.tag not in HEADINGS and node.tag != "dt":
        found.append(node)
        node = node.next
    return found


def _excerpt_before(link: LexborNode) -> list[LexborNode]:
    """The paragraph that a "read more" link goes on from, and that paragraph's heading."""
    found: list[LexborNode] = []
    node = link.prev
    while node is not None and len(found) < 2:
        if node.is_element_node:
            if node.tag == "h1" or (found and node.tag not in HEADINGS):
                break
            found.append(node)
        node = node.prev
    return found
