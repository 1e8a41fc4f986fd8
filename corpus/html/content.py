"""The main text of a web page."""

from collections.abc import Iterable, Iterator, Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from corpus.document import Paragraph
from corpus.html.bearings import find_bearings
from corpus.html.blocks import paragraphs_of
from corpus.html.boilerplate import drop_boilerplate, find_boilerplate, find_jumps
from corpus.html.clutter import drop_clutter
from corpus.html.container import drop_outskirts
from corpus.html.outline import outline
from corpus.html.parsing import select
from corpus.html.walking import BLOCKS, has_text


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
    _drop(find_jumps(body))
    for selector in content:
        if found := _selected_text(body, select(tree, selector)):
            return found
    with outline(body) as page:
        drop_boilerplate(page)
        bearings = find_bearings(tree, page)
        drop_outskirts(page, bearings)
        drop_clutter(page, bearings)
        _drop(page.dropped())
    return paragraphs_of(body)


def _selected_text(body: LexborNode, matches: list[LexborNode]) -> tuple[Paragraph, ...]:
    matches = _outermost(_as_written(body, matches))
    if not (matches := [node for node in matches if has_text(node)]):
        return ()
    # A selector such as "article" also matches readers' comments. It overrules the boilerplate
    # rules only when they would leave it nothing.
    boilerplate = find_boilerplate(body)
    suspect = {node.mem_id for node in boilerplate}
    if clear := [node for node in matches if suspect.isdisjoint(_ancestry(node))]:
        matches = clear
    else:
        boilerplate = find_boilerplate(body, keep=matches)
    _drop(boilerplate)
    return tuple(paragraph for node in matches for paragraph in paragraphs_of(node))


def _as_written(body: LexborNode, matches: list[LexborNode]) -> list[LexborNode]:
    """With its parent in place of a `<p>` around blocks, which the parser ends at the first."""
    if not any(node.tag == "p" for node in matches):
        return matches
    # The end tag, which then closes nothing, becomes an empty paragraph.
    broken = {p.parent.mem_id for p in body.css("p:empty") if p.parent and not p.attributes}

    def whole(node: LexborNode) -> LexborNode:
        is_cut = node.tag == "p" and node.next is not None and node.next.tag in BLOCKS
        return node.parent if is_cut and node.parent and node.parent.mem_id in broken else node

    return [whole(node) for node in matches]


def _remove(tree: LexborHTMLParser, selectors: Sequence[str]) -> None:
    for selector in selectors:
        # A page's state classes, such as "cookie-banner", are often set on its outermost elements.
        _drop(node for node in select(tree, selector) if node.tag not in ("html", "body"))


def _drop(nodes: Iterable[LexborNode]) -> None:
    for node in nodes:
        if node.tag in BLOCKS:
            # An empty block keeps the text on either side apart, and a cell's neighbours in place.
            for child in list(node.iter(include_text=True)):
                child.decompose(recursive=False)
        else:
            node.decompose(recursive=False)


def _ancestry(node: LexborNode | None) -> Iterator[int]:
    while node is not None:
        yield node.mem_id
        node = node.parent


def _outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    unique = {node.mem_id: node for node in nodes}
    return [node for node in unique.values() if unique.keys().isdisjoint(_ancestry(node.parent))]
