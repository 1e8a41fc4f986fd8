"""Finding the paragraphs that overlap evaluation texts. Only hashes of those texts are held."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from corpus.masking import mask
from meda_core.batching import batches
from meda_core.normal_form import normalise

Hashes = NDArray[np.uint64]

RUN_WORDS = 8
"""So many words in a row, shared with an evaluation text, are an overlap."""
SENTENCE_WORDS = 3
"""A sentence with fewer words, such as "Kvalme.", overlaps only a paragraph that says no more."""

# Digits and letters are words apart, so that "5mg", "5 mg" and "5-mg" are alike.
_WORD = re.compile(r"\d+|[^\W\d_]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-ZÆØÅÁÉÍÓÚÑ¿¡])")
_FACTOR = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, slots=True)
class OverlapIndex:
    """Sorted hashes of sequences of words."""

    runs: Hashes
    """Every run of `RUN_WORDS`, and the sentences that are shorter."""
    openings: Hashes
    """The first `SENTENCE_WORDS` of each. Most places in a paragraph are ruled out by these."""

    @classmethod
    def build(cls, texts: Iterable[str]) -> Self:
        runs, openings = [], []
        for batch in batches(chain.from_iterable(map(_passages, texts)), 5_000_000, len):
            words, ends = _hashed_words(batch)
            lengths = np.diff(ends, prepend=0)
            whole = np.repeat(np.minimum(lengths, RUN_WORDS), lengths)
            starts = np.flatnonzero(np.arange(len(words)) + whole <= np.repeat(ends, lengths))
            hashes = np.zeros(len(starts), np.uint64)
            for length in range(1, RUN_WORDS + 1):
                hashes = hashes * _FACTOR + words[starts + length - 1]
                if length == SENTENCE_WORDS:
                    openings.append(hashes)
                done = whole[starts] == length
                runs.append(hashes[done])
                starts, hashes = starts[~done], hashes[~done]
        return cls(np.unique(np.concatenate(runs)), np.unique(np.concatenate(openings)))

    def checksum(self) -> str:
        return hashlib.sha256(self.runs.astype("<u8").tobytes()).hexdigest()

    def overlaps(self, paragraphs: Sequence[str]) -> list[bool]:
        words, ends = _hashed_words(paragraphs)
        lengths = np.diff(ends, prepend=0)
        owner = np.repeat(np.arange(len(paragraphs)), lengths)
        found = np.zeros(len(paragraphs), bool)
        starts, hashes = np.arange(len(words)), np.zeros(len(words), np.uint64)
        for length in range(1, RUN_WORDS + 1):
            go_on = starts + length <= ends[owner[starts]]
            if length == SENTENCE_WORDS + 1:
                go_on &= _among(self.openings, hashes)
            starts = starts[go_on]
            hashes = hashes[go_on] * _FACTOR + words[starts + length - 1]
            asked = (lengths[owner[starts]] == length) | (length >= SENTENCE_WORDS)
            found[owner[starts[asked][_among(self.runs, hashes[asked])]]] = True
        result: list[bool] = found.tolist()
        return result


def _passages(text: str) -> set[str]:
    """The text whole, by line and by sentence; as it is written, and as it would be stored."""
    parts = {text, *(s for line in text.splitlines() for s in _SENTENCE_END.split(line))}
    plain = set(map(normalise, parts))
    return plain | set(map(mask, plain))


def _hashed_words(texts: Sequence[str]) -> tuple[Hashes, NDArray[np.int64]]:
    """The words of all texts end to end, and where each text's end."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    numbered: list[int] = []
    ends = []
    for text in texts:
        numbered += map(numbers.__getitem__, _WORD.findall(text))
        ends.append(len(numbered))
    forms = (unicodedata.normalize("NFKC", word).casefold() for word in numbers)
    hashes = np.array([xxh3_64_intdigest(form.encode()) for form in forms], np.uint64)
    return hashes[np.array(numbered, np.int64)], np.array(ends, np.int64)


def _among(known: Hashes, hashes: Hashes) -> NDArray[np.bool_]:
    if not len(known):
        return np.zeros(len(hashes), bool)
    found: NDArray[np.bool_] = known.take(np.searchsorted(known, hashes), mode="clip") == hashes
    return found
