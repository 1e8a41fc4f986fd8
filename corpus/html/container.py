"""Where the main text begins and ends, on a page of unknown layout.

The core is the box that holds most of the text. Everything before and after it is judged a box at
a time, going outwards, because a dose table or a short section often stands beside the long one.
"""

from collections.abc import Iterator
from itertools import pairwise

from corpus.html import naming
from corpus.html.bearings import Bearings
from corpus.html.outline import QUANTITY, Box
from corpus.html.parsing import names
from corpus.html.walking import BLOCKS, HEADINGS

_RUNNING_TEXT = HEADINGS | names("p ul ol dl table pre blockquote details")
_DOMINANT_SHARE = 0.6
"""The share of its parent's prose at which a box is the way to the core."""
_MARKED_SHARE = 0.2
"""The share that is enough for the box with the headline, or the one that the page calls main."""
# Amounts of prose.
_LINE = 50
_PARAGRAPH = 100
_PASSAGE = 400


def drop_outskirts(page: Box, bearings: Bearings) -> None:
    """What stands before and after the text and is no part of it."""
    core = page
    while (child := _dominant_child(core, bearings)) is not None:
        core = child
    path = [core, *core.ancestors()]
    scope = _scope(path, bearings)
    # The core itself may open with a byline and close with teasers.
    long = [box for box in core.kept() if box.prose > _PARAGRAPH and not core.text]
    long = [box for box in long if box.tag in _RUNNING_TEXT] or long
    before = _before(long[:1] + path, scope, bearings)
    after = _after(long[-1:] + path, scope, bearings)
    for box in [*before, *after]:
        if not box.is_in_sentence():
            box.drop()
    for inner, outer in pairwise(path):
        is_label = 0 < len(outer.text) < _PARAGRAPH and not QUANTITY.search(outer.text)
        if is_label and outer not in scope and inner.tag in BLOCKS:
            outer.drop_own_text()


def _dominant_child(box: Box, bearings: Bearings) -> Box | None:
    children = box.kept()
    marked = [
        child
        for child in children
        if _is_marked(child, bearings)
        and (child.prose > _MARKED_SHARE * box.prose or child.unwrapped().tag == "article")
    ]
    child = max(marked or children, key=lambda child: child.prose, default=None)
    if child is None or not child.children or child.tag in HEADINGS:
        return None
    # Old pages are laid out in tables and lists, which then hold headings.
    if child.tag in _RUNNING_TEXT and (not child.headings or child.is_data_table()):
        return None
    is_all = child.characters == box.characters
    return child if marked or is_all or child.prose > _DOMINANT_SHARE * box.prose else None


def _is_marked(box: Box, bearings: Bearings) -> bool:
    is_titled = box in bearings.titled and box.prose > _PASSAGE
    return box.mains > 0 or is_titled or (box.prose > _PARAGRAPH and box.is_body())


def _scope(path: list[Box], bearings: Bearings) -> set[Box]:
    """The boxes, from the core outwards, that the page itself presents as one text."""
    titled = [level for level, box in enumerate(path) if box in bearings.titled]
    titled = titled or [level for level, box in enumerate(path) if box.tag == "article"]
    main = [level for level, box in enumerate(path) if box.is_main]
    return set(path[: max(titled[:1] + main[:1], default=len(path)) + 1])


def _before(path: list[Box], scope: set[Box], bearings: Bearings) -> Iterator[Box]:
    is_above = False
    for inner, outer in pairwise(path):
        is_above = is_above or inner in bearings.titled
        for box in outer.children[: outer.children.index(inner)][::-1]:
            if not box.is_kept:
                continue
            if box in bearings.titled:
                is_above = True
                yield from _around_headline(box, bearings)
            elif outer in scope and not is_above:
                yield from _labels(box, bearings)
            elif not _is_preamble(box, inner, outer in scope, bearings):
                yield box


def _around_headline(box: Box, bearings: Bearings) -> Iterator[Box]:
    while inner := next((child for child in box.children if child in bearings.titled), None):
        children = box.kept()
        index = children.index(inner)
        yield from (b for b in children[:index] if not _is_preamble(b, inner, True, bearings))
        yield from (label for b in children[index + 1 :] for label in _labels(b, bearings))
        box = inner


def _is_preamble(box: Box, text: Box, in_scope: bool, bearings: Bearings) -> bool:
    """Whether it is text although it stands above the headline."""
    if box.holds_facts():
        return True
    if box.link_share > 0.5 or box.is_named(loosely=bearings.is_news):
        return False
    is_text = box.tag in _RUNNING_TEXT or _is_section(box) or box.is_like(text)
    if bearings.is_news:
        return is_text and box.prose > (_LINE if box.tag in _RUNNING_TEXT else _PASSAGE)
    return (is_text or _is_statement(box)) if in_scope else (is_text and box.prose > _LINE)


def _labels(head: Box, bearings: Bearings) -> Iterator[Box]:
    """Bylines, dates and rubrics between the headline and the first paragraph of news."""
    pending = [head] if bearings.is_news and head.tag != "p" else []
    while pending:
        box = pending.pop()
        if box.tag in HEADINGS or box.holds_facts():
            continue
        if box.prose < _LINE and not box.headings and not _is_statement(box):
            yield box
        elif not box.text:
            pending += box.kept()


def _after(path: list[Box], scope: set[Box], bearings: Bearings) -> Iterator[Box]:
    has_ended = False
    for inner, outer in pairwise(path):
        for box in outer.children[outer.children.index(inner) + 1 :]:
            if box.is_kept and _goes_on(box, inner, outer in scope, has_ended, bearings):
                continue
            has_ended = has_ended or _is_closing(box)
            if box.is_kept:
                yield box


def _goes_on(box: Box, text: Box, in_scope: bool, has_ended: bool, bearings: Bearings) -> bool:
    """Whether it continues `text`. After share buttons, tags or comments, little does."""
    is_near, is_news = in_scope and not has_ended, bearings.is_news
    is_article = box.unwrapped().tag == text.unwrapped().tag == "article"
    if is_news and text.titles and (is_article or (box.titles > 1 and not in_scope)):
        return False  # The next story, on a page that scrolls without end.
    lists = is_near or (not box.links and (in_scope or box.headings > 0 or not is_news))
    if (in_scope or not has_ended) and box.holds_facts(lists=lists):
        return True
    if box.is_like(text) and _is_next_section(box, in_scope, has_ended, is_news):
        return True
    if box.tag in _RUNNING_TEXT and in_scope and (is_near or box.link_share < 0.1):
        return True
    if box.is_named(loosely=bearings.is_news):
        return False
    if box.tag == "p" and box.prose > _PARAGRAPH and box.link_share < 0.1:
        return True  # A stray end tag spills the rest of a text into the page around it.
    if box.prose > text.prose and box.link_share < 0.1 and not box.titles:
        return True  # Share buttons also stand between an introduction and the text.
    if box.link_share > 0.25:
        return is_near and not is_news and box.headings > box.linked_headings
    if has_ended:
        return in_scope and (_is_statement(box) or (_is_section(box) and not is_news))
    if box.prose > max(text.prose / 2, _PARAGRAPH):
        return True
    if not is_news:
        return in_scope or _is_section(box) or _is_statement(box)
    enough = _PARAGRAPH if _is_section(box) else _PASSAGE
    return in_scope and (_is_statement(box) or box.prose > enough)


def _is_next_section(box: Box, in_scope: bool, has_ended: bool, is_news: bool) -> bool:
    """For a box of the same make as the text. Some sections hold only links, or a single word."""
    if box.headings and not is_news:
        return box.headings == 1 or box.link_share < 0.5
    is_near = (in_scope or _is_section(box)) and (not has_ended or box.prose > _PARAGRAPH)
    return is_near and box.link_share < 0.5


def _is_closing(box: Box) -> bool:
    while not (box.words & naming.CLOSING or box.tag == "footer"):
        if not box.children:
            return False
        box = box.children[0]
    return True


def _is_section(box: Box) -> bool:
    return box.headings > 0 and box.link_share < 0.1


def _is_statement(box: Box) -> bool:
    return not box.links and any(inner.is_sentence() for inner in box.descendants())
