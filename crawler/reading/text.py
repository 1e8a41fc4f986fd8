"""A page's title and text, by general extraction and what the source knows of its markup."""

import heapq
import re
from difflib import SequenceMatcher

from selectolax.lexbor import LexborHTMLParser, LexborNode

from corpus.document import Kind, Paragraph
from corpus.html.blocks import paragraphs_of
from corpus.html.content import main_content
from corpus.html.parsing import select, title_of
from corpus.html.walking import HEADINGS
from crawler.sources import Source
from crawler.visits import Format
from meda_core.normal_form import normalise

_ANY_HEADING = ", ".join(sorted(HEADINGS))
_BULLETS = re.compile(r"(?:[•·▪●◦\uf0b7\uf0a7] ?)+")
_PAGE_NUMBER = re.compile(r"(?<=[^\d .])[ .]*\d{1,3}$")


def title_by(tree: LexborHTMLParser, source: Source) -> str:
    nodes = (node for selector in source.title_selectors for node in select(tree, selector))
    return next(filter(None, (normalise(node.text()) for node in nodes)), "") or title_of(tree)


def text_of(tree: LexborHTMLParser, source: Source, format: Format) -> tuple[Paragraph, ...]:
    """This changes the tree."""
    if tree.body is None:
        return ()
    lines = {line.casefold() for line in source.remove_lines}
    _prepare(tree, source, lines)
    if format is Format.BODY:
        found = paragraphs_of(tree.body)
    else:
        certain = _text_of_matches(tree, ", ".join(source.keep_selectors))
        places = {p: n for n, p in enumerate(paragraphs_of(tree.body))} if certain else {}
        found = _merge(certain, main_content(tree, content=source.content_selectors), places)
    return _tidy([p for p in found if not lines or p.text.casefold() not in lines])


def _prepare(tree: LexborHTMLParser, source: Source, lines: set[str]) -> None:
    unwanted = [node for selector in source.remove_selectors for node in select(tree, selector)]
    if lines:
        unwanted += [node for node in tree.css("a") if _label(node).strip("[]↑^ ") in lines]
    for node in unwanted:
        # A page's state classes, such as "cookie-banner", are often set on its outermost elements.
        if node.tag not in ("html", "body"):
            node.decompose(recursive=False)
    if headings := {heading.casefold() for heading in source.remove_headings}:
        for node in tree.css(_ANY_HEADING):
            if node.tag != "h1" and _label(node) in headings:
                _remove_section(node)
    for selector in source.image_selectors:
        for image in select(tree, selector):
            if (text := normalise(image.attrs.sget("alt"))).casefold() not in lines:
                image.insert_before(f" {text} ")


def _label(node: LexborNode) -> str:
    return normalise(node.text()).casefold()


def _remove_section(heading: LexborNode) -> None:
    first, rank = heading, heading.tag or ""
    while first.parent is not None and _label(first.parent) == _label(heading):
        first = first.parent  # MediaWiki wraps a heading in a `div`.
    section, node = [first], first.next
    while node is not None:
        inner = node.css_first(_ANY_HEADING) if node.is_element_node else None
        if inner is not None and (inner.tag or "") <= rank:
            break
        section.append(node)
        node = node.next
    for node in section:
        node.decompose(recursive=False)


def _text_of_matches(tree: LexborHTMLParser, selector: str) -> list[Paragraph]:
    seen: set[int] = set()
    found: list[Paragraph] = []
    for node in select(tree, selector) if selector else ():
        if node.mem_id not in seen:
            seen.update(inner.mem_id for inner in node.traverse())
            found += paragraphs_of(node)
    return found


def _merge(
    certain: list[Paragraph], general: tuple[Paragraph, ...], places: dict[Paragraph, int]
) -> tuple[Paragraph, ...]:
    """All of `certain`, with the rest of `general` in its place between them."""
    if not certain:
        return general
    texts = [[paragraph.text for paragraph in side] for side in (certain, general)]
    known = set(texts[0])
    merged: list[Paragraph] = []
    for _, start, end, first, last in SequenceMatcher(None, texts[0], texts[1]).get_opcodes():
        rest = [paragraph for paragraph in general[first:last] if paragraph.text not in known]
        merged += heapq.merge(certain[start:end], rest, key=lambda p: places.get(p, 0))
    return tuple(merged)


def _tidy(paragraphs: list[Paragraph]) -> tuple[Paragraph, ...]:
    """Text pasted from Word has a bullet of its own, and a contents list with page numbers."""
    contents = _contents_list(paragraphs)
    tidied = []
    for index, paragraph in enumerate(paragraphs):
        if bullets := _BULLETS.match(paragraph.text):
            paragraph = Paragraph(paragraph.text[bullets.end() :], Kind.LIST_ITEM)
        if paragraph.text and index not in contents:
            tidied.append(paragraph)
    return tuple(tidied)


def _contents_list(paragraphs: list[Paragraph]) -> set[int]:
    """Lines in a row that are each a later heading and a number. One alone may be "Vitamin B12"."""
    headings = {p.text: index for index, p in enumerate(paragraphs) if p.kind is Kind.HEADING}
    entries = {
        index: place
        for index, paragraph in enumerate(paragraphs)
        if paragraph.text[-1].isdigit()
        and (number := _PAGE_NUMBER.search(paragraph.text))
        and (place := headings.get(paragraph.text[: number.start()], -1)) > index
    }
    pairs = [index for index, place in entries.items() if entries.get(index + 1, -1) > place]
    return {*pairs, *(index + 1 for index in pairs)}
