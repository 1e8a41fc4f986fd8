"""The copy of a page that is stored. It holds nothing that a stored paragraph may not."""

import re
import sys

from selectolax.lexbor import LexborHTMLParser

from corpus.document import Paragraph
from corpus.html.parsing import parse
from corpus.masking import mask
from crawler.visits import Copy, Format

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMMENT_WORDS = 5
"""A shorter text in a place for comments is a heading or a button."""

_NEVER_TEXT = ["script", "style", "svg", "link", "source", "textarea"]
_COMMENTS = ", ".join(
    f'[{attribute}*="{word}" i]'
    for attribute in ("class", "id", "itemprop")
    for word in ("comment", "ommentar", "comentario", "disqus")
)
_HIDDEN = re.compile(r"<!--.*?-->", re.DOTALL)
_CONTACT_LINK = re.compile(r'="\s*(?i:mailto|tel|sms|callto):[^"]*')
_LONG_NUMBER = re.compile(r"\d[\d .-]{6,}\d")


class Original:
    """A page before extraction changes its tree."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree.clone()

    def copy(self, format: Format, title: str, paragraphs: tuple[Paragraph, ...]) -> Copy | None:
        """None if readers write on the page, or if the text that was found has something to mask.

        A contact line outside that text, as in a footer, is masked in the copy.
        """
        text = "\n".join([title, *(paragraph.text for paragraph in paragraphs)])
        tree = self._tree
        tree.strip_tags(_NEVER_TEXT)
        if mask(text) != text or _has_comments(tree):
            return None
        html = _CONTACT_LINK.sub('="#', _HIDDEN.sub("", tree.html or "")).replace("&nbsp;", " ")
        masked = mask(html)
        # Tags can part a number from the word that shows it to be no phone number.
        if masked != html and any(
            masked.count(number) != html.count(number) for number in _LONG_NUMBER.findall(text)
        ):
            return None
        # They can also cut up what is to be masked.
        if _shows_private(tree) and (masked == html or _shows_private(parse(masked))):
            return None
        return Copy(format, zstd.compress(masked.encode(), 1))


def html_of(copy: Copy) -> str:
    return zstd.decompress(copy.body).decode()


def _has_comments(tree: LexborHTMLParser) -> bool:
    # The classes of a whole page say such things as "comments-open".
    places = (node for node in tree.css(_COMMENTS) if node.css_first("h1") is None)
    return any(len(node.text(separator=" ").split()) >= COMMENT_WORDS for node in places)


def _shows_private(tree: LexborHTMLParser) -> bool:
    text = " ".join((tree.body.text() if tree.body else "").split())
    return mask(text) != text
