"""The copy of a page that is stored. It holds nothing that a stored paragraph may not.

Masking all of the markup would take longer than the rest of a visit. So text is masked a node at a
time, and attributes lose whatever could be an address or a long number.
"""

import html
import re
import sys

from selectolax.lexbor import LexborHTMLParser

from corpus.document import Paragraph
from corpus.masking import mask, mask_paragraphs
from crawler.visits import Copy, Format
from meda_core.normal_form import normalise

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMMENT_WORDS = 5
"""A shorter text in a place for comments is a heading or a button."""
MAX_MASKED = 200
"""A page with more contact lines is a directory. Each takes a pass over the markup."""
MAX_TAG_BYTES = 100_000
"""How far back the start of a tag is looked for, which keeps the time linear."""

_NEVER_TEXT = ["script", "style", "svg", "link", "source", "template"]
_COMMENTS = '[class*="omment"], [id*="omment"], [itemprop="comment"], [class*="omentario"]'
_HIDDEN = re.compile(r"<!--.*?-->", re.DOTALL)
_SHAPES = bytes.maketrans(b"123456789 ./()_", b"000000000------")
_LONG_NUMBER = re.compile(rb"0(?:-{0,3}0){7,}")
_AT_SIGNS = (re.compile(b"@"), re.compile(b"%40"))
_ADDRESS_PART = re.compile(rb'[^\s"<>=]{0,99}')
_BORDER = "\0"
"""Parts the text nodes. The parser lets none through."""
_CUT = re.compile(rf"{_BORDER}(?:(?<=[0-9@]{_BORDER})|(?<=[0-9@] {_BORDER})|(?= ?[0-9@]))")


class Original:
    """A page before extraction changes its tree. This takes out what is never text."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        tree.strip_tags(_NEVER_TEXT)
        self._has_comments = _has_comments(tree)
        self._html = tree.html or ""
        self._nodes = tree.text(separator=_BORDER).split(_BORDER)

    def copy(self, format: Format, title: str, paragraphs: tuple[Paragraph, ...]) -> Copy | None:
        """None if readers write on the page, or if the text that was found has something to mask.

        A contact line outside that text, as in a footer, is masked in the copy.
        """
        found = [title, *(paragraph.text for paragraph in paragraphs)]
        if self._has_comments or [mask(title), *mask_paragraphs(paragraphs)] != found:
            return None
        markup, nodes, changes = _HIDDEN.sub("", self._html), [], 0
        for node in self._nodes:
            if node.isspace() or not node:
                continue
            text = " ".join(node.split())
            if (masked := mask(text)) != text:
                if (changes := changes + 1) > MAX_MASKED:
                    return None
                # Out of its sentence, a product's number may look like a phone number.
                if (
                    any(normalise(text) in line for line in found)
                    or _escape(node) not in self._html
                ):
                    return None
                markup = markup.replace(_escape(node), f" {_escape(masked)} ")
            nodes.append(masked)
        if _is_cut_up(_BORDER.join(nodes)):
            return None
        return Copy(format, zstd.compress(_with_blank_attributes(markup.encode()), 1))


def html_of(copy: Copy) -> str:
    return zstd.decompress(copy.body).decode()


def _has_comments(tree: LexborHTMLParser) -> bool:
    # The classes of a whole page say such things as "comments-open".
    places = (node for node in tree.css(_COMMENTS) if node.css_first("h1") is None)
    return any(len(node.text(separator=" ").split()) >= COMMENT_WORDS for node in places)


def _escape(text: str) -> str:
    return html.escape(text, quote=False).replace("\xa0", "&nbsp;")


def _is_cut_up(text: str) -> bool:
    """Whether something to mask lies across tags."""
    around = (text[max(cut.start() - 40, 0) : cut.end() + 40] for cut in _CUT.finditer(text))
    joined = (each.replace(_BORDER, "") for each in around)
    return any(mask(each) != each for each in joined)


def _with_blank_attributes(markup: bytes) -> bytes:
    """`markup` is the parser's own, so `<`, `>` and `"` are escaped inside a value."""
    shapes, blank = markup.translate(_SHAPES), bytearray(markup)
    spans = [number.span() for number in _LONG_NUMBER.finditer(shapes)]
    for at in _AT_SIGNS:
        for sign in at.finditer(markup):
            before = _ADDRESS_PART.match(markup[max(sign.start() - 99, 0) : sign.start()][::-1])
            after = _ADDRESS_PART.match(markup, sign.end())
            assert before and after
            spans.append((sign.start() - before.end(), after.end()))
    for start, end in spans:
        earliest = max(start - MAX_TAG_BYTES, 0)
        if markup.rfind(b"<", earliest, start) >= markup.rfind(b">", earliest, start):
            blank[start:end] = b"x" * (end - start)
    return bytes(blank)
