"""The record that passes between the stages of an export."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple, TypeVar

from meda_core.batching import batches

R = TypeVar("R")

TOKENS_PER_BATCH = 1_000_000


class Description(NamedTuple):
    """What an export tells of a document."""

    id: int
    source: str
    url: str
    title: str
    licence: str
    retrieved_at: datetime


class Excerpt(NamedTuple):
    """The paragraphs of one document that go into one split."""

    document: Description
    split: str
    paragraphs: list[str]
    tokens: list[int]
    """For each paragraph."""


def batches_of(excerpts: Iterable[Excerpt]) -> Iterator[list[Excerpt]]:
    return batches(excerpts, TOKENS_PER_BATCH, lambda excerpt: sum(excerpt.tokens))


def paragraphs_of(batch: list[Excerpt]) -> list[str]:
    return [text for excerpt in batch for text in excerpt.paragraphs]


def map_paragraphs(
    mapping: Callable[[Iterator[list[str]]], Iterable[R]], excerpts: Iterable[Excerpt]
) -> Iterator[tuple[list[Excerpt], R]]:
    """Each batch, with what `mapping` makes of its paragraphs. Only those travel to workers."""
    waiting: deque[list[Excerpt]] = deque()

    def paragraphs() -> Iterator[list[str]]:
        for batch in batches_of(excerpts):
            waiting.append(batch)
            yield paragraphs_of(batch)

    for result in mapping(paragraphs()):
        yield waiting.popleft(), result
