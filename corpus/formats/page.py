"""Saved web pages."""

from corpus.formats.extracted import Extracted
from corpus.html.content import main_content
from corpus.html.parsing import decode_page, parse, title_of
from meda_core.errors import require


def read_page(data: bytes) -> Extracted:
    """The main text, as a crawl finds it."""
    markup = decode_page(data)
    require(markup.count("\0", 0, 10_000) < 10, "is not a web page. Check its ending.")
    tree = parse(markup)
    return Extracted(title=title_of(tree), paragraphs=main_content(tree))
