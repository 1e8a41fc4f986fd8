"""The main text of a web page."""

from collections.abc import Iterable, Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from corpus.document import Paragraph
from corpus.html.blocks import paragraphs_of
from corpus.html.boilerplate import find_boilerplate
from corpus.html.container import find_container, find_link_boxes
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
        if found := _selected_text(body, select(tree, selector)):
            return found
    _drop(find_boilerplate(body))
    measures = Measures(body)
    container = find_container(body, measures)
    _drop(find_link_boxes(container, measures))
    return paragraphs_of(container)


def _selected_text(body: LexborNode, matches: list[LexborNode]) -> tuple[Paragraph, ...]:
    matches = [node for node in _outermost(matches) if paragraphs_of(node)]
    if not matches:
        return ()
    # A selector such as "article" also matches readers' comments. It overrules the boilerplate
    # rules only when they would leave it nothing.
    suspect = {inner.mem_id for node in find_boilerplate(body) for inner in node.traverse()}
    matches = [node for node in matches if node.mem_id not in suspect] or matches
    _drop(find_boilerplate(body, keep=matches))
    return tuple(paragraph for node in matches for paragraph in paragraphs_of(node))


def _remove(tree: LexborHTMLParser, selectors: Sequence[str]) -> None:
    for selector in selectors:
        # A page's state classes, such as "cookie-banner", are often set on its outermost elements.
        _drop(node for node in select(tree, selector) if node.tag not in ("html", "body"))


def _drop(nodes: Iterable[LexborNode]) -> None:
    for node in nodes:
        node.decompose(recursive=False)


def _outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    seen: set[int] = set()
    outermost = []
    for node in nodes:
        if node.mem_id not in seen:
            outermost.append(node)
            seen.update(inner.mem_id for inner in node.traverse())
    return outermost
