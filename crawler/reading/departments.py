"""Which department a guideline belongs to, and whether that is one of the excluded."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from corpus.html.blocks import paragraphs_of
from corpus.html.parsing import select
from crawler.sources import Source
from meda_core.normal_form import normalise

META_NAME = "department"
MAX_NAME_CHARACTERS = 500
MAX_LABELS = 200
"""Past so many they are a table's cells. Each takes a search for its value."""
SENTENCE_WORDS = 6

_SUBHEADINGS = ("h2", "h3", "h4", "h5", "h6")
_ENTRIES = re.compile(r"\s*[¤;\n]\s*")
_LEVELS = re.compile(r"\s*(?:[>›»|\\/,()]|\s[-–]\s)\s*")
_WHOLE_HOSPITAL = re.compile(r"(?i:.*(?:sygehus|hospital).*|region \w+)|(?!HR|IT)[A-Z]{2,4}")


class Departments(NamedTuple):
    name: str = ""
    is_excluded: bool = False


def departments_of(tree: LexborHTMLParser, source: Source) -> Departments:
    """A document is excluded with any of its owners, or with all those that it applies to."""
    if not (source.department_labels or source.audience_labels or source.department_selectors):
        return Departments()
    found = dict(
        reversed(list(_properties(tree, source.department_labels, source.audience_labels)))
    )
    selected = [_text(node) for css in source.department_selectors for node in select(tree, css)]
    # The words of a label may also occur in the text, so they come last.
    owners = _entries(selected) or _entries([found.get(META_NAME, "")])
    if owners:
        found.clear()
    owners += _entries(found.get(label.casefold(), "") for label in source.department_labels)
    audience = _entries(found.get(label.casefold(), "") for label in source.audience_labels)
    excluded = set(map(_letters, source.excluded_departments)) - {""}

    def is_excluded(entry: str) -> bool:
        return any(_letters(name) in excluded for name in (entry, *_LEVELS.split(entry)))

    # In "Sygehus Lillebælt, Service" the comma parts levels, and in "Kirurgi, Service" users.
    users = [user.strip() for entry in audience for user in entry.split(",")]
    users = [user for user in users if is_excluded(user) or not _WHOLE_HOSPITAL.fullmatch(user)]
    return Departments(
        "; ".join(owners or audience),
        any(map(is_excluded, owners)) or (bool(users) and all(map(is_excluded, users))),
    )


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, normalise(name).casefold()))


def _entries(values: Iterable[str]) -> list[str]:
    entries = (normalise(entry) for value in values for entry in _ENTRIES.split(value))
    return list(dict.fromkeys(filter(_is_name, entries)))


def _is_name(text: str) -> bool:
    """A heading such as "Organisation" has sentences under it."""
    is_sentence = text.endswith(".") and len(text.split()) >= SENTENCE_WORDS
    return 0 < len(text) <= MAX_NAME_CHARACTERS and not is_sentence


@cache
def _label_pattern(labels: tuple[str, ...]) -> re.Pattern[str]:
    """A label with its colon and what follows up to the next field, or a label alone."""
    names = "|".join(re.escape(label).replace(r"\ ", r"\s+") for label in labels) or "(?!)"
    start = rf"^|[|·•]|\s\s|[.,;]\s(?=(?:{names}):)"
    next_field = rf"[|·•]|$|[.,;]?\s(?:{names}|(?-i:[A-ZÆØÅ])\w+):|\.\s[\w ]{{1,30}}:"
    return re.compile(rf"(?i)(?:{start})\s*({names})\s*(?::\s*([^|·•]*?)(?={next_field})|$)")


def _properties(tree: LexborHTMLParser, *labels: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Each label in lower case, with what stands after it."""
    for meta in tree.css("meta[name]"):
        yield meta.attrs.sget("name").casefold(), meta.attrs.sget("content")
    pattern = _label_pattern(sum(labels, ()))
    has_properties = is_past_them = False
    searches = 0
    for node in tree.body.traverse(include_text=True) if tree.body else ():
        is_past_them |= has_properties and node.tag in _SUBHEADINGS
        text = node.text_content if node.is_text_node else None
        for match in pattern.finditer(text.strip()) if text and len(text) < 1000 else ():
            # In the text, "Organisation" without a colon is a heading or a table's cell.
            if (is_past_them and match[2] is None) or _is_inside(node, ("nav",)):
                continue
            if (searches := searches + 1) > MAX_LABELS:
                return
            if value := (match[2] or "").strip() or _value_after(node):
                has_properties |= not _is_inside(node, _SUBHEADINGS)
                yield normalise(match[1]).casefold(), value


def _is_inside(node: LexborNode | None, tags: tuple[str, ...]) -> bool:
    while node is not None and node.tag not in tags:
        node = node.parent
    return node is not None


def _value_after(label: LexborNode) -> str:
    node: LexborNode | None = label
    while node is not None and node.tag not in ("body", "a", "option", "script"):
        if node.tag in ("td", "th") and (below := _value_below(node)) is not None:
            return below
        following = node.next
        while following is not None:
            if text := _text(following).strip().removeprefix(":").strip():
                return "" if text.endswith(":") else text
            following = following.next
        node = None if node.tag in ("td", "th") else node.parent
    return ""


def _value_below(cell: LexborNode) -> str | None:
    """Under a row of labels, one row holds the document's values. More rows are a table of text."""
    row = cell.parent
    cells = list(row.iter()) if row else []
    is_header_row = len(cells) > 1 and all(each.tag == "th" for each in cells)
    if row is None or not (is_header_row or (len(cells) > 2 and _are_labels(cells))):
        return None
    table = row.parent.parent if row.parent else None
    rows = table.css("tr") if table else []
    below = list(rows[1].iter()) if len(rows) == 2 else []
    column = [each.mem_id for each in cells].index(cell.mem_id)
    return _text(below[column]) if len(below) == len(cells) else ""


def _are_labels(cells: list[LexborNode]) -> bool:
    return all(cell.text(strip=True).endswith(":") or cell.css_first("b, strong") for cell in cells)


def _text(node: LexborNode) -> str:
    if not node.is_element_node:
        return (node.text_content or "").replace("\n", " ") if node.is_text_node else ""
    return "\n".join(paragraph.text for paragraph in paragraphs_of(node))
