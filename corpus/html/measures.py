"""How much text, and of what sort, each element of a page holds."""

from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from corpus.html.walking import BLOCKS, HEADINGS, Step, walk

_LABEL_CHARACTERS = 25
"""The start of each block does not count as prose, so that dates and labels weigh nothing."""


@dataclass(slots=True)
class Measure:
    characters: int = 0
    linked: int = 0
    """The characters inside links to other pages."""
    links: int = 0
    prose: int = 0
    """The characters outside links, less the start of each block."""
    headings: int = 0
    linked_headings: int = 0
    has_title: bool = False
    has_main: bool = False

    @property
    def link_share(self) -> float:
        return self.linked / max(self.characters, 1)

    def add(self, other: "Measure") -> None:
        self.characters += other.characters
        self.linked += other.linked
        self.links += other.links
        self.prose += other.prose
        self.headings += other.headings
        self.linked_headings += other.linked_headings
        self.has_title |= other.has_title
        self.has_main |= other.has_main


class Measures:
    """The measure of every element under `root`, as the tree was when this was made."""

    def __init__(self, root: LexborNode) -> None:
        self._measures: dict[int, Measure] = {}
        stack, links, block_characters = [Measure()], [False], 0
        for step, node, value in walk(root):
            if step is Step.TEXT:
                length = len(" ".join(value.split()))
                stack[-1].characters += length
                if links[-1]:
                    stack[-1].linked += length
                else:
                    block_characters += length
                    stack[-1].prose += max(0, min(length, block_characters - _LABEL_CHARACTERS))
                continue
            if value in BLOCKS:
                block_characters = 0
            if step is Step.ENTER:
                is_link = value == "a" and _leads_away(node)
                is_main = value == "main" or node.attrs.get("role") == "main"
                stack.append(Measure(links=is_link, has_title=value == "h1", has_main=is_main))
                links.append(is_link or links[-1])
            else:
                links.pop()
                self._measures[node.mem_id] = measure = stack.pop()
                if value in HEADINGS:
                    measure.headings, measure.linked_headings = 1, int(measure.link_share == 1)
                stack[-1].add(measure)

    def __getitem__(self, node: LexborNode) -> Measure:
        return self._measures.get(node.mem_id) or Measure()

    def children(self, node: LexborNode) -> Iterator[LexborNode]:
        """The child elements that hold text."""
        return (child for child in node.iter() if self[child].characters)


def _leads_away(link: LexborNode) -> bool:
    """Anchors, and the links that open folded panels, are part of the text."""
    attributes = link.attrs
    return "href" in attributes and not attributes.sget("href").startswith(("#", "javascript:"))
