"""A page as nested boxes, each with how much text it holds and of what sort."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from corpus.html.naming import AMBIGUOUS, BODY, DOUBTFUL, FACTS, PLAIN, telling_words
from corpus.html.walking import BLOCKS, HEADINGS, SILENT, is_silent, opens_panel

_BOXED = BLOCKS | {"noscript"}
_BUTTONS = frozenset({"btn", "button"})
_ANY_BLOCK = ",".join(BLOCKS)
_LABEL_CHARACTERS = 25
"""The start of each block does not count as prose, so that dates and labels weigh nothing."""
_TEXT_CHARACTERS = 2_000
QUANTITY = re.compile(
    r"\d ?(?:[mµμn]g|mcg|mi(?:k|c)rog\w*|milligram|ml|[mµμnp]mol|mmHg|IE|IU|tablet\w*|g?/d?l)\b"
)


@dataclass(slots=True, eq=False)
class Box:
    """A block, or an inline element with a telling name. Counts include the boxes inside."""

    node: LexborNode
    tag: str
    role: str
    words: frozenset[str]
    parent: "Box | None"
    children: list["Box"]
    text: str = ""
    """What stands in no box further in, or the first part of it."""
    characters: int = 0
    prose: int = 0
    """The characters outside links, less the start of each block."""
    links: int = 0
    """Links to other pages. Anchors, and links that open folded panels, are part of the text."""
    linked: int = 0
    """The characters in those links."""
    headings: int = 0
    linked_headings: int = 0
    titles: int = 0
    mains: int = 0
    is_dropped: bool = False

    @property
    def link_share(self) -> float:
        return self.linked / (self.characters or 1)

    @property
    def is_kept(self) -> bool:
        return self.characters > 0 and not self.is_dropped

    @property
    def is_main(self) -> bool:
        return self.tag == "main" or self.role == "main"

    def kept(self) -> list["Box"]:
        return [child for child in self.children if child.characters and not child.is_dropped]

    def descendants(self) -> Iterator["Box"]:
        """This box and those kept inside it, in reading order."""
        pending = [self]
        while pending:
            yield (box := pending.pop())
            if box.children:
                pending += box.kept()[::-1]

    def ancestors(self) -> Iterator["Box"]:
        box = self
        while box.parent is not None:
            yield (box := box.parent)

    def unwrapped(self) -> "Box":
        """The first box, going inwards through mere wrappers, that is something in itself."""
        box = self
        while not (box.text or box.words or box.tag == "article") and len(kept := box.kept()) == 1:
            box = kept[0]
        return box

    def first_line(self) -> "Box":
        return next((box for box in self.descendants() if box.text), self)

    def is_like(self, other: "Box") -> bool:
        """Whether the two are of one make, as the sections of a text are."""
        mine, theirs = (box.node.attrs.sget("class").split()[:2] for box in (self, other))
        return self.tag == other.tag and mine == theirs

    def is_named(self, *, loosely: bool) -> bool:
        """Whether it has a doubtful name, and is more likely furniture than "social-angst"."""
        box = self.unwrapped()
        may_be_section = box.headings > 0 and box.words <= AMBIGUOUS
        is_confirmed = PLAIN in box.words or box.links > 0 or (loosely and not may_be_section)
        return is_confirmed and bool(box.words & DOUBTFUL)

    def is_body(self) -> bool:
        attribute = self.node.attrs.sget
        return any(BODY.search(attribute(name)) for name in ("class", "id", "itemprop"))

    def is_sentence(self) -> bool:
        return self.text.endswith((".", "!", "?", ":", "。"))

    def is_in_sentence(self) -> bool:
        """Whether it is a few words among others, or in a heading, a cell or a list item."""
        if self.tag in _BOXED or (parent := self.parent) is None:
            return False
        return bool(parent.text) or parent.tag in ("td", "th", "li", "dd") or parent.tag in HEADINGS

    def is_quotation(self) -> bool:
        """Texts quote posts from social media, in boxes that are named as such."""
        return len(self.children) == 1 and self.children[0].tag == "blockquote"

    def is_data_table(self) -> bool:
        """Whether it is a table with cells side by side, and not the layout of a page."""
        if self.tag != "table" or self.link_share > 0.5:
            return False
        rows = [row.kept() for group in self.kept() for row in group.kept()]
        cells = [cell for row in rows if len(row) > 1 for cell in row]
        return len(cells) > 3 and not any(c.headings and c.prose * 2 > self.prose for c in cells)

    def holds_facts(self, *, lists: bool = True) -> bool:
        """Whether there is a dose, a table, a fact box or a plain list. No doubt drops those."""
        if self.link_share > 0.9:
            return False
        lists = lists and self.link_share < 0.2
        return any(
            (box.text and box.link_share < 0.5 and QUANTITY.search(box.text))
            or box.words & FACTS
            or (box.tag == "table" and box.is_data_table())
            or (lists and box.tag in ("ul", "ol") and _is_plain_list(box, self))
            for box in self.descendants()
        )

    def drop(self) -> None:
        """Take it out of the counts. The page's tree stays as it is."""
        self.is_dropped = True
        for box in self.ancestors():
            box.add(self, -1)

    def drop_own_text(self) -> None:
        """Of a box that holds other blocks, which stay."""
        self.text = ""
        self.children += [
            Box(node, "", "", frozenset(), self, [], is_dropped=True)
            for node in self.node.iter(include_text=True)
            if node.tag not in BLOCKS and not (node.first_child and node.css_first(_ANY_BLOCK))
        ]

    def dropped(self) -> list[LexborNode]:
        """The elements of the outermost dropped boxes inside."""
        found, pending = [], [self]
        while pending:
            if (box := pending.pop()).is_dropped:
                found.append(box.node)
            else:
                pending += box.children
        return found

    def add(self, other: "Box", sign: int) -> None:
        self.characters += sign * other.characters
        self.prose += sign * other.prose
        self.links += sign * other.links
        self.linked += sign * other.linked
        if other.headings or other.mains:
            self.headings += sign * other.headings
            self.linked_headings += sign * other.linked_headings
            self.titles += sign * other.titles
            self.mains += sign * other.mains


def _is_plain_list(box: Box, within: Box) -> bool:
    return not box.links and len(box.children) > 1 and box.characters > 0.3 * within.characters


@contextmanager
def outline(body: LexborNode) -> Iterator[Box]:
    """The box of the whole page, for as long as the context lasts."""
    page = _measure(body)
    try:
        yield page
    finally:
        # Cycles would keep the page's tree, which is megabytes, until the collector next runs.
        pending = [page]
        while pending:
            (box := pending.pop()).parent = None
            pending += box.children


def _measure(body: LexborNode) -> Box:
    """Every node of a page passes through this loop, so it does without `walk` and most calls."""
    box = page = Box(body, "body", "", frozenset(), None, [])
    # For each open element: itself, and the box and the link state to go back to.
    stack: list[tuple[LexborNode, Box, bool]] = []
    node, in_link = body.first_child, False
    while node is not None or stack:
        if node is None:
            node, outer, in_link = stack.pop()
            if outer is not box:
                _close(box, outer)
                box = outer
        elif (tag := node.tag or "") == "-text":
            if not node.is_empty_text_node and (
                text := " ".join((node.text_content or "").split())
            ):
                if len(box.text) < _TEXT_CHARACTERS:
                    box.text = f"{box.text} {text}" if box.text else text
                box.characters += len(text)
                if in_link:
                    box.linked += len(text)
                else:
                    box.prose += len(text)
        elif (child := node.first_child) is not None and not (tag in SILENT and is_silent(node)):
            stack.append((node, box, in_link))
            attribute = node.attrs.sget
            if (words := telling_words(attribute("class"))) & _BUTTONS and opens_panel(node):
                words = frozenset()  # It is a heading, though styled and named as a button.
            if words or tag in _BOXED:
                if name := attribute("id"):
                    words |= telling_words(name)
                box = Box(node, tag, attribute("role"), words, box, [])
            if tag == "a" and not attribute("href", "#").startswith(("#", "javascript:")):
                in_link = True
                box.links += 1
            elif tag == "nav" and node.css_first("main, h1, [role=main]") is None:
                # Menus hold many of a page's elements, and go whatever they hold.
                box.characters, child = 1, None
            node = child
            continue
        node = node.next
    return page


def _close(box: Box, outer: Box) -> None:
    if box.characters:
        if box.text and box.prose:
            own = box.prose - sum([child.prose for child in box.children])
            box.prose -= min(own, _LABEL_CHARACTERS)
        if box.tag in HEADINGS:
            box.headings, box.linked_headings = 1, int(box.linked == box.characters)
            box.titles = int(box.tag == "h1")
        elif box.is_main:
            box.mains += 1
        outer.children.append(box)
        outer.add(box, 1)
    else:
        outer.links += box.links
