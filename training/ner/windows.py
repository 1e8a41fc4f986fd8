"""Cutting a text of any length into inputs that a model can read."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from training.ner.words import Words


class Window(NamedTuple):
    """In words. The model reads from `start` to `end`, and tags from `first` to `stop`."""

    start: int
    first: int
    stop: int
    end: int


def windows(words: Words, room: int) -> Iterator[Window]:
    """Runs of whole sentences, of up to `room` subwords, in which each word is tagged once.

    Where a sentence must be cut, each side also reads some of the other.
    """
    edges, margin = words.edges, room // 8
    start = first = 0
    while first < len(words):
        end = stop = _last_edge(words, edges[start] + room)
        if end < len(words):
            ends = words.sentences[: np.searchsorted(words.sentences, end, "right")]
            if len(ends) and ends[-1] > first:
                end = stop = int(ends[-1])
            else:
                stop = max(_last_edge(words, edges[end] - margin), first + 1)
        yield Window(start, first, stop, end)
        start = first = stop
        if stop < end:
            start = int(np.searchsorted(edges, edges[stop] - margin))


def opening(words: Words, room: int) -> Iterator[Window]:
    """Only the first `room` subwords, as in the DisTEMIST paper."""
    if end := _last_edge(words, room):
        yield Window(0, 0, end, end)


def _last_edge(words: Words, subword: int) -> int:
    return int(np.searchsorted(words.edges, subword, "right")) - 1
