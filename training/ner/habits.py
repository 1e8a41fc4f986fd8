"""How often the training data marks a phrase, and where it lets a word stand in a mention."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum, auto

from xxhash import xxh3_64_intdigest

from meda_core.normal_form import normalise
from training.ner.words import Words

LEAST_DOCUMENTS = 2
"""A model's folder gets shared, so what only one text says is not counted."""
LONGEST_PHRASE = 8
EDGE = ""
"""Stands after a text's last word."""
_DIGITS = re.compile(r"\d+")

Run = tuple[int, int, str]
"""A mention's first word, the word after its last, and its type."""


class Role(StrEnum):
    OCCURS = auto()
    MENTION = auto()
    INSIDE = auto()
    FIRST = auto()
    LAST = auto()
    AFTER = auto()


class Habits:
    """Counts by a hash of what was counted. No text is held."""

    def __init__(self, counts: dict[int, int]) -> None:
        self.counts = counts

    def count(self, role: Role, phrase: str, label: str = "") -> int:
        return self.counts.get(_key(role, phrase, label), 0)


def forms_of(text: str, words: Words) -> list[str]:
    """Each word without its case, and with any number as `0`. `EDGE` comes last."""
    places = zip(words.off0.tolist(), words.off1.tolist(), strict=True)
    return [_DIGITS.sub("0", normalise(text[a:b]).casefold()) for a, b in places] + [EDGE]


def count_habits(texts: Sequence[tuple[list[str], list[Run]]]) -> Habits:
    """Each text is given as its `forms_of` and its mentions."""
    closers = defaultdict[str, set[str]](set)
    for forms, runs in texts:
        for first, stop, _ in runs:
            closers[forms[first]].add(forms[stop - 1])
    counts, documents = Counter[tuple[Role, str, str]](), Counter[str]()
    for forms, runs in texts:
        phrases = Counter([*forms, *_phrases(forms, closers)])
        documents.update(phrases.keys())
        counts.update({(Role.OCCURS, phrase, ""): n for phrase, n in phrases.items()})
        counts.update(_roles(forms, runs))
    common = (key for key in counts if documents[key[1]] >= LEAST_DOCUMENTS)
    return Habits({_key(*key): counts[key] for key in common})


def _phrases(forms: list[str], closers: dict[str, set[str]]) -> Iterator[str]:
    """Those of several words that open and close as some mention does."""
    for first, form in enumerate(forms):
        if form in closers:
            for last in range(first + 1, min(first + LONGEST_PHRASE, len(forms))):
                if forms[last] in closers[form]:
                    yield " ".join(forms[first : last + 1])


def _roles(forms: list[str], runs: Iterable[Run]) -> Iterator[tuple[Role, str, str]]:
    for first, stop, label in runs:
        yield Role.MENTION, " ".join(forms[first:stop]), label
        yield from ((Role.INSIDE, form, label) for form in forms[first:stop])
        yield Role.FIRST, forms[first], label
        yield Role.LAST, forms[stop - 1], label
        yield Role.AFTER, forms[stop], label


def _key(role: Role, phrase: str, label: str) -> int:
    return xxh3_64_intdigest(f"{role}\0{label}\0{phrase}".encode(errors="replace"))
