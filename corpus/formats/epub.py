"""EPUB 2 and 3, in the order of the spine."""

import re
from contextlib import suppress
from functools import cache

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from corpus.document import Paragraph
from corpus.formats.extracted import Extracted
from corpus.formats.package import Element, Package, resolve
from corpus.formats.zips import BROKEN
from corpus.html.blocks import paragraphs_of
from corpus.html.parsing import decode_page, parse
from meda_core.errors import require
from meda_core.normal_form import normalise

_ENCRYPTION = "META-INF/encryption.xml"
_LOCKED = "is locked with DRM. Ask the publisher for a copy without it."
_NAVIGATION = (
    r'nav, [epub\:type~="toc"], [epub\:type~="landmarks"], [epub\:type~="page-list"], '
    r'[role~="doc-toc"], [role~="doc-backlink"]'
)
_PAGE_MARKS = r'[epub\:type~="pagebreak"], [role~="doc-pagebreak"], span.pagenum'
_ALIGNMENT = re.compile(r"vertical-align\s*:\s*(super|sub|top|text-top|-?[\d.]*[1-9])", re.I)


def read_epub(data: bytes) -> Extracted:
    package = Package(data)
    rootfile = package.xml("META-INF/container.xml").find(".//{*}rootfile")
    base = resolve("", "" if rootfile is None else rootfile.get("full-path", ""))
    book = package.xml(base, recover=True)
    chapters = _chapters(book, base)
    require(_encrypted(package).isdisjoint(chapters), _LOCKED)
    missing = [name for name in chapters if name not in package]
    require(len(missing) < len(chapters), BROKEN)
    contents = {
        resolve(base, reference.get("href", ""))
        for reference in book.iterfind("{*}guide/{*}reference[@type='toc']")
    }
    style_sheet = cache(lambda name: decode_page(package.read(name)) if name in package else "")
    paragraphs: list[Paragraph] = []
    for name in (name for name in chapters if name in package):
        markup = decode_page(package.read(name))
        # Some shops scramble the chapters without listing them.
        require(markup.lstrip()[:1] in "<", _LOCKED)
        tree = parse(markup)
        links = (node.attrs.sget("href") for node in tree.css("link[rel~=stylesheet]"))
        styles = map(style_sheet, dict.fromkeys(resolve(name, link) for link in links))
        _apply_alignments(tree, "".join([*styles, *(node.text() for node in tree.css("style"))]))
        if not (name in contents and _is_mostly_links(tree)):
            paragraphs += _text_of(tree)
    require(paragraphs, "holds no text. If its pages are pictures, run them through OCR first.")
    reservation = book.findtext(".//{*}meta[@property='tdm:reservation']")
    return Extracted(
        paragraphs=tuple(paragraphs),
        title=normalise(book.findtext("{*}metadata//{*}title") or ""),
        tdm_reserved=None if reservation is None else reservation.strip() == "1",
        notes=tuple(f"The chapter {normalise(name)} is missing from it." for name in missing),
    )


def _chapters(book: Element, base: str) -> list[str]:
    """The spine's pages of text, once each, without the navigation page."""
    pages = {
        item.get("id"): resolve(base, item.get("href", ""))
        for item in book.iterfind("{*}manifest/{*}item")
        if "nav" not in item.get("properties", "").split()
        and not item.get("media-type", "").startswith("image/")
    }
    spine = (item.get("idref") for item in book.iterfind("{*}spine/{*}itemref"))
    return list(dict.fromkeys(pages[key] for key in spine if key in pages))


def _encrypted(package: Package) -> set[str]:
    """Books without DRM list their fonts here too."""
    listed = package.xml(_ENCRYPTION).iter("{*}CipherReference") if _ENCRYPTION in package else ()
    return {resolve("", reference.get("URI", "")) for reference in listed}


def _apply_alignments(tree: LexborHTMLParser, css: str) -> None:
    """Layout programs raise an exponent with a class of their own, and never with `<sup>`."""
    for rule in re.sub(r"/\*.*?(?:\*/|\Z)", "", css, flags=re.DOTALL).split("}"):
        selector, _, declarations = rule.rpartition("{")
        if not (found := _ALIGNMENT.search(declarations)):
            continue
        alignment = "sub" if found[1].lower() == "sub" or found[1][0] == "-" else "super"
        is_named = found[1].lower() == alignment
        with suppress(SelectolaxError):
            for node in tree.css(re.split("[;{]", selector)[-1]):
                is_wrapped = node.parent is not None and node.parent.tag in ("sup", "sub")
                is_number = node.text().strip().lstrip("-−–+").isdigit()
                if node.tag == "span" and not is_wrapped and (is_named or is_number):
                    node.attrs["style"] = f"vertical-align: {alignment}"


def _is_mostly_links(tree: LexborHTMLParser) -> bool:
    """An older book may name a whole chapter as the place of its table of contents."""
    linked = sum(len(node.text(strip=True)) for node in tree.css("a[href]"))
    return tree.body is None or 2 * linked > len(tree.body.text(strip=True))


def _text_of(tree: LexborHTMLParser) -> tuple[Paragraph, ...]:
    # The number of a printed page stands where the page turned, in the midst of a sentence.
    marks = [node for node in tree.css(_PAGE_MARKS) if len(node.text().split()) <= 2]
    for node in (*tree.css(_NAVIGATION), *marks):
        node.decompose(recursive=False)
    return paragraphs_of(tree.body) if tree.body else ()
