"""Mentions and the documents that hold them."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, order=True, slots=True)
class Mention:
    """Offsets count characters, and `span` is `text[off0:off1]`."""

    off0: int
    off1: int
    label: str
    span: str
    confidence: float = 1.0


@dataclass(frozen=True, slots=True)
class Document:
    name: str
    """Its file's name without the extension, as in the `filename` column."""
    text: str
    mentions: tuple[Mention, ...] = ()
    """In order. They may overlap."""


def without_overlaps(ranked: Iterable[Mention]) -> list[Mention]:
    """Of mentions that overlap, the one that comes first in `ranked` stays. In text order."""
    kept, taken = [], set[int]()
    for mention in ranked:
        places = range(mention.off0, mention.off1)
        if taken.isdisjoint(places):
            taken.update(places)
            kept.append(mention)
    return sorted(kept)


def outermost(mentions: Iterable[Mention]) -> list[Mention]:
    """What a tagger learns from: of mentions that overlap, the longest, and then the first."""
    return without_overlaps(sorted(mentions, key=lambda each: (each.off0 - each.off1, each)))
