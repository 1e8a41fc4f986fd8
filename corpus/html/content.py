"""The main text of a web page."""

from collections.abc import Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from corpus.document import Paragraph
from corpus.html.blocks import paragraphs_of
from corpus.html.boilerplate import drop_boilerplate
from corpus.html.container import drop_link_lists, find_container
from corpus.html.measures import Measures
from corpus.html.parsing import select


def main_content(
    tree: LexborHTMLParser, *, content: Sequence[str] = (), remove: Sequence[str] = ()
) -> tuple[Paragraph, ...]:
    """The page's text without boilerplate. This changes the tree, so read its links first.

    What the selectors of `remove` match is dropped. The first selector of `content` that matches
    any text gives the result, from all its matches. If none does, the text is found by its shape.
    """
    _remove(tree, remove)
    if (body := tree.body) is None:
        return ()
    for selector in content:
        matches = _outermost(select(tree, selector))
        if any(map(paragraphs_of, matches)):
            drop_boilerplate(body, keep=matches)
            if found := tuple(paragraph for node in matches for paragraph in paragraphs_of(node)):
                return found
    drop_boilerplate(body)
    measures = Measures(body)
    container = find_container(body, measures)
    drop_link_lists(container, measures)
    return paragraphs_of(container)


def strip_boilerplate(tree: LexborHTMLParser, remove: Sequence[str] = ()) -> None:
    """Drop menus, banners, adverts, cookie notices, comments and what `remove` matches.

    An element that is named as a question or an answer stays.
    """
    _remove(tree, remove)
    if tree.body is not None:
        drop_boilerplate(tree.body)


def _remove(tree: LexborHTMLParser, selectors: Sequence[str]) -> None:
    for selector in selectors:
        for node in select(tree, selector):
            # A page's state classes, such as "cookie-banner", are often set on these.
            if node.tag not in ("html", "body"):
                node.decompose(recursive=False)


def _outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    seen: set[int] = set()
    outermost = []
    for node in nodes:
        if node.mem_id not in seen:
            outermost.append(node)
            seen.update(inner.mem_id for inner in node.traverse())
    return outermost
