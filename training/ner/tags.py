"""The BIO scheme. Tag 0 is `O`, and each type has a `B` and then an `I`."""

from collections.abc import Iterator, Sequence

import numpy as np

from training.ner.mentions import Mention, outermost
from training.ner.words import Words
from training.runtime import Indices

BEGINS, INSIDES = slice(1, None, 2), slice(2, None, 2)


def tag_names(types: Sequence[str]) -> list[str]:
    return ["O", *(f"{prefix}-{name}" for name in types for prefix in "BI")]


def tags_of(words: Words, mentions: Sequence[Mention], types: Sequence[str]) -> Indices:
    """From the offsets. A word that a mention only partly covers counts as a part of it."""
    tags = np.zeros(len(words), np.int64)
    for mention in outermost(each for each in mentions if each.label in types):
        first = np.searchsorted(words.off1, mention.off0, "right")
        covered = tags[first : np.searchsorted(words.off0, mention.off1)]
        covered[:] = 2 * types.index(mention.label) + 2
        covered[:1] -= 1
    return tags


def runs_of(tags: list[int]) -> Iterator[tuple[int, int, int]]:
    """An `I` that follows no word of its type opens a mention."""
    first, kind = 0, -1
    for number, tag in enumerate([*tags, 0]):
        if tag != 2 * kind + 2 or kind < 0:
            if kind >= 0:
                yield first, number, kind
            first, kind = number, (tag - 1) // 2
