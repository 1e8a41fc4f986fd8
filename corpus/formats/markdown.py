"""Markdown, with GitHub's tables."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

from corpus.document import Kind
from corpus.formats.extracted import Extracted
from corpus.formats.text import text_of
from corpus.html.blocks import paragraphs_of
from corpus.html.parsing import MAX_TAGS, parse
from meda_core.errors import require
from meda_core.normal_form import normalise

MAX_NESTING = 64
"""At this depth the parser drops the rest of the file. A list takes two levels."""

_PARSER = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).enable(["table", "strikethrough"])
# A reference would copy its address into each of its uses, and the address is not text.
_PARSER.add_render_rule("link_open", lambda *_: "<a href>")
_PARSER.add_render_rule("image", lambda *_: "<img>")
_FRONT_MATTER = re.compile(r"---[ \t]*\n([\w-]+:.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_TITLE = re.compile(r"""^title:[ \t]*+["']?([^\n"]*[^\s"'])""", re.MULTILINE | re.IGNORECASE)
_SIGN = re.compile(r"^[ \t>]*(?:[-+*] +)?>(?= ?[=\d])|(?<=\d)\*(?=\d)", re.MULTILINE)
"""Markdown takes the signs in `2*5*3` for emphasis, and that in `> 65 år` for a quotation."""
_STAND_INS = {"*": "\ufdd0", ">": "\ufdd1"}
"""Code points that Unicode keeps for a program's own use."""


def read_markdown(data: bytes) -> Extracted:
    text, title = re.sub("\r\n?", "\n", text_of(data)).replace("\xad\n", ""), ""
    require(
        sum(map(text.count, "\n*_`[<>|~&\\-+")) <= MAX_TAGS,
        f"has over {MAX_TAGS:,} lines and marks. Split it, or name it .txt.",
    )
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        title = normalise(found[1]) if (found := _TITLE.search(front[1])) else ""
    tokens = _PARSER.parse(_SIGN.sub(lambda m: m[0][:-1] + _STAND_INS[m[0][-1]], text))
    require(
        all(token.level < MAX_NESTING - 1 for token in tokens),
        f"nests lists or quotations over {MAX_NESTING // 2 - 2} deep. Save it as text.",
    )
    _keep_ordinals(tokens)
    markup = _PARSER.renderer.render(tokens, _PARSER.options, {})
    markup = markup.replace(_STAND_INS["*"], "*").replace(_STAND_INS[">"], "&gt;")
    tree = parse(markup)
    paragraphs = paragraphs_of(tree.body) if tree.body else ()
    heading = next((each.text for each in paragraphs[:1] if each.kind is Kind.HEADING), "")
    return Extracted(paragraphs=paragraphs, title=title or heading)


def _keep_ordinals(tokens: Sequence[Token]) -> None:
    """Markdown takes `3. trimester` for a list item, and would count on from the one before it."""
    for item, inline in zip(tokens, tokens[2:], strict=False):
        if item.type == "list_item_open" and item.info and inline.content[:1].islower():
            item.attrSet("value", item.info)
