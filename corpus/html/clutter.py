"""What stands in among the main text without being part of it, known by its shape and wording."""

from corpus.html import naming, wording
from corpus.html.bearings import Bearings
from corpus.html.outline import Box
from corpus.html.parsing import names
from corpus.html.walking import BLOCKS, HEADINGS, TABLE_PARTS

_LISTS = names("ul ol dl")
_LINE_CHARACTERS = 300
"""A longer paragraph is text, whatever it starts with."""
_LABEL_CHARACTERS = 60
_TEASER_PROSE = 300
_INSET_PROSE = 600
"""A caption or a named box with more than this is text."""
_HEADLINE_CHARACTERS = 25
"""Links in a text name things, such as active substances. In news, longer ones are headlines."""
_FEW_LINKS = 4
_ORNAMENTS = " *-–—>»›→•|[("


def drop_clutter(page: Box, bearings: Bearings) -> None:
    """Goes through the page in reading order, since a box is judged by the line before it too."""
    half, previous = page.prose / 2, None
    waiting: list[Box] = []  # Headings that no text has followed yet.
    is_bereft = False  # Whether something was dropped after the last of them.
    pending = page.children[::-1]
    while pending:
        box = pending.pop()
        is_safe = box.prose > half or box in bearings.titled or not box.is_kept
        if not is_safe and _is_clutter(box, previous, half, bearings) and not box.holds_facts():
            box.drop()
            previous = box if _points_away(box) and not box.links else previous
        if not box.is_kept:
            is_bereft = True
        elif box.tag in HEADINGS:
            _end_sections(waiting, box.tag, is_bereft)
            if not is_safe and box.prose < _LABEL_CHARACTERS:
                waiting.append(box)
            previous, is_bereft = box, False
        else:
            is_whole = box.is_data_table()
            if box.text or is_whole:
                previous = box
                waiting.clear()
            if not is_whole:
                pending += box.children[::-1]
    _end_sections(waiting, "h1", is_bereft)


def _end_sections(waiting: list[Box], rank: str, is_bereft: bool) -> None:
    """A section of this rank or below that held only clutter loses its heading."""
    while waiting and waiting[-1].tag >= rank:
        heading = waiting.pop()
        if is_bereft and not heading.holds_facts():
            heading.drop()


def _is_clutter(box: Box, previous: Box | None, half: float, bearings: Bearings) -> bool:
    is_news = bearings.is_news
    if box.tag in TABLE_PARTS or box.is_in_sentence():
        return False
    if box.tag == "li" or (box.parent is not None and box.parent.tag == "li" and not box.words):
        return box.headings > 0 and _is_teaser(box, half)
    if (
        (box.words or box.tag == "figcaption")
        and box.tag not in HEADINGS
        and box.prose < _INSET_PROSE
    ):
        if box.tag == "figcaption" or box.words & naming.CAPTIONS:
            return _is_photo_caption(box, is_news)
        # Page builders call every part of a text a widget.
        if is_news and "widget" not in box.words and box.is_named(loosely=True):
            return not box.is_quotation()
    if box.text and box.characters < _LINE_CHARACTERS and _is_notice(box, is_news):
        return True
    if not box.links or box.tag not in BLOCKS or box.tag in HEADINGS:
        return False
    return _is_teaser(box, half) or _is_link_box(box, previous, is_news)


def _is_photo_caption(box: Box, is_news: bool) -> bool:
    text = box.node.text().lower()
    if wording.NUMBERED.match(text) or box.tag == "caption" or "table" in _tags_beside(box):
        return False
    # Health sites call their pages articles too, and explain their pictures in sentences.
    is_sentence = any(line.is_sentence() for line in box.descendants())
    return (is_news and not is_sentence) or wording.CREDIT.search(text) is not None


def _tags_beside(box: Box) -> list[str]:
    """For a caption, whose figure holds little else."""
    return [other.unwrapped().tag for other in box.parent.children[:3]] if box.parent else []


def _is_notice(line: Box, is_news: bool) -> bool:
    text = line.text.lower().lstrip(_ORNAMENTS)
    if wording.NOTICE.match(text):
        return True
    if is_news and len(text) < _LABEL_CHARACTERS and wording.STAMP.match(text):
        return True
    if pointer := wording.POINTER.match(text):
        rest = len(text) - pointer.end()
        return line.link_share > 0.4 or rest < (_HEADLINE_CHARACTERS if is_news else 3)
    if not line.is_sentence() and wording.CREDIT.search(text[-_LABEL_CHARACTERS:]):
        return True
    is_set_apart = line.links > 0 or (is_news and line.tag != "p")
    return is_set_apart and wording.APPEAL.search(text) is not None


def _is_teaser(box: Box, half: float) -> bool:
    """A few lines under a heading that leads to another page, or a row of cards that do."""
    if "teaser" in box.words and box.prose < _TEASER_PROSE and box.link_share > 0.1:
        return True
    if 0 < box.headings == box.linked_headings:
        return box.prose < min(_TEASER_PROSE * box.headings, half)
    if len(box.children) < 3 or box.tag == "table":
        return False
    cards = [card for card in box.kept() if card.links and card.children]
    cards = [card for card in cards if card.prose < _TEASER_PROSE]
    if len(cards) < 3 or sum(card.characters for card in cards) < 0.8 * box.characters:
        return False
    return all(
        card.node.css_first("a img") or (card.tag != "li" and card.first_line().link_share > 0.9)
        for card in cards
    )


def _is_link_box(box: Box, previous: Box | None, is_news: bool) -> bool:
    """Unnamed menus and lists of headlines. Terms that the text leads up to are text."""
    if box.link_share < 0.2:
        return False
    lead = box.first_line() if box.headings else previous
    if box.tag != "p" and lead is not None and _points_away(lead):
        return True
    if is_news and box.link_share > 0.5 and box.linked > _HEADLINE_CHARACTERS * max(box.links, 1.2):
        return box.tag != "p" or box.link_share > 0.9 or not box.is_sentence()
    if box.link_share <= 0.7 or box.tag == "p" or box.links == 1:
        return False
    if lead is None:
        return True
    if box.links <= _FEW_LINKS:
        return lead.tag not in HEADINGS and lead.tag != "p"
    is_section = lead.tag in HEADINGS and box.headings <= 1 and not is_news
    is_next = box.tag in _LISTS and lead.parent is box.parent
    return not (is_section or is_next or lead.text.endswith(":"))


def _points_away(lead: Box) -> bool:
    text = lead.text.lower().lstrip(_ORNAMENTS)
    return len(text) < _LABEL_CHARACTERS and wording.POINTER.match(text) is not None
