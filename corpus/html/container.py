"""Where the main text is, on a page of unknown layout."""

from selectolax.lexbor import LexborNode

from corpus.html.measures import Measures
from corpus.html.parsing import names
from corpus.html.walking import HEADINGS

_RUNNING_TEXT = HEADINGS | names("p ul ol dl table pre blockquote details")
_DOMINANT_SHARE = 0.8
_MARKED_SHARE = 0.3
_LINK_SHARE = 0.7


def find_container(body: LexborNode, measures: Measures) -> LexborNode:
    """The element that the page marks as its text, or else the one that holds most of it."""
    container = body
    for selector in ("main, [role=main]", "article"):
        marked = max(container.css(selector), key=lambda node: measures[node].prose, default=None)
        if marked is not None and _stands_alone(marked, container, measures):
            container = marked
    if container is not body:
        return container
    while (child := _dominant_child(container, measures)) is not None:
        container = child
    return container


def _stands_alone(node: LexborNode, within: LexborNode, measures: Measures) -> bool:
    measure, whole = measures[node], measures[within]
    if not measure.characters or measure.prose < _MARKED_SHARE * whole.prose:
        return False
    return node.tag != "article" or measure.has_title or not _has_peers(node, measures)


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


def drop_link_lists(container: LexborNode, measures: Measures) -> None:
    """Take out unnamed menus and teasers. A list that the text leads up to stays."""
    pending = [container]
    while pending:
        previous = None
        for node in list(measures.children(pending.pop())):
            measure, tag = measures[node], node.tag
            if tag in ("ul", "ol", "dl") and previous in HEADINGS | {"p"}:
                pass
            elif tag == "table" and node.css_first("h1, h2") is None:
                pass
            elif (
                tag in ("div", "section", "aside", "header", "footer", "ul", "ol", "td")
                and measure.links > 1
                and measure.link_share > _LINK_SHARE
                and not measure.has_title
            ):
                node.decompose(recursive=False)
            elif tag not in ("ul", "ol", "dl"):
                pending.append(node)
            previous = tag
