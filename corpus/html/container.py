"""Where the main text is, on a page of unknown layout."""

from selectolax.lexbor import LexborNode

from corpus.html.measures import Measure, Measures
from corpus.html.parsing import names
from corpus.html.walking import HEADINGS

_RUNNING_TEXT = HEADINGS | names("p ul ol dl table pre blockquote details")
_LISTS = names("ul ol dl")
_BOXES = names("article aside div footer header section td")
_DOMINANT_SHARE = 0.8
"""The share of its parent's prose at which an element is the text, and its siblings are not."""
_MARKED_SHARE = 0.3
"""The share at which the page's own word is taken for it."""
_LINK_SHARE = 0.7
_SHORT_LIST_LINKS = 4
_TEASER_PROSE = 300


def find_container(body: LexborNode, measures: Measures) -> LexborNode:
    """The element that the page marks as its text, or else the one that holds most of it."""
    for selector in ("main, [role=main]", "article"):
        marked = max(body.css(selector), key=lambda node: measures[node].prose, default=None)
        if marked is not None and _is_the_text(marked, measures[body], measures):
            return marked
    container = body
    while (child := _dominant_child(container, measures)) is not None:
        container = child
    return container


def _is_the_text(node: LexborNode, page: Measure, measures: Measures) -> bool:
    measure = measures[node]
    if not measure.characters or measure.prose < _MARKED_SHARE * page.prose:
        return False
    if measure.has_main or measure.has_title:
        return True
    return measure.prose > _DOMINANT_SHARE * page.prose and not _has_peers(node, measures)


def _dominant_child(node: LexborNode, measures: Measures) -> LexborNode | None:
    child = max(measures.children(node), key=lambda child: measures[child].prose, default=None)
    if child is None or child.tag in _RUNNING_TEXT or _has_peers(child, measures):
        return None
    measure, whole = measures[child], measures[node]
    if measure.prose <= _DOMINANT_SHARE * whole.prose or measure.has_title != whole.has_title:
        return None
    return child


def _has_peers(node: LexborNode, measures: Measures) -> bool:
    """Whether it is one section among others, however short those are."""
    assert node.parent is not None
    if node.parent.text(deep=False).strip():
        return True
    return any(
        sibling.tag in _RUNNING_TEXT or _signature(sibling) == _signature(node)
        for sibling in measures.children(node.parent)
        if sibling.mem_id != node.mem_id and measures[sibling].link_share < _LINK_SHARE
    )


def _signature(node: LexborNode) -> tuple[str | None, list[str]]:
    return node.tag, node.attrs.sget("class").split()[:1]


def find_link_boxes(container: LexborNode, measures: Measures) -> list[LexborNode]:
    """Unnamed menus and teasers. Links that the text leads up to, or sets in a table, are text."""
    found, pending = [], [container]
    while pending:
        is_introduced = False
        for node in measures.children(pending.pop()):
            measure, tag = measures[node], node.tag
            if tag not in _LISTS | _BOXES or measure.has_title:
                if tag != "table" or measure.headings:
                    pending.append(node)
            elif _is_teaser(measure, measures[container]):
                found.append(node)
            elif measure.links < 2 or measure.link_share <= _LINK_SHARE:
                if tag not in _LISTS:
                    pending.append(node)
            elif not _belongs_to_text(node, measure, is_introduced):
                found.append(node)
            is_introduced = tag == "p" or tag in HEADINGS
    return found


def _is_teaser(measure: Measure, whole: Measure) -> bool:
    """A few lines under a heading that is a link to another page."""
    is_short = measure.prose < min(_TEASER_PROSE, whole.prose / 4)
    return is_short and 0 < measure.headings == measure.linked_headings


def _belongs_to_text(links: LexborNode, measure: Measure, is_introduced: bool) -> bool:
    """A list after a paragraph, or a few links under a heading, such as active substances."""
    if measure.links > _SHORT_LIST_LINKS:
        return is_introduced and links.tag in _LISTS
    return is_introduced or measure.headings > 0
