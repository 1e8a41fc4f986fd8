"""The text as numbers in a file, so that it is parsed once and not in every epoch."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import NDArray

from meda_core.batching import batches
from meda_core.progress import progress
from training.embed.vectors import words_of

BREAK = 0
"""The number that ends a paragraph. Words count from 1."""
ROW_LENGTH = 2048
"""Rows are shuffled, so context ends with a row. fastText cuts a line after 1,024 words."""
_BATCH_CHARACTERS = 2**22
_MAX_REMEMBERED = 2**20


@dataclass(frozen=True, slots=True)
class NumberedText:
    words: list[str]
    """By number."""
    counts: NDArray[np.int64]
    """By number. A break counts as 0."""
    rows: NDArray[np.int32]


class _Numbers(dict[str, bytes]):
    """The words in what stands between two spaces. Each distinct run is prepared only once."""

    def __init__(self, lowercase: bool) -> None:
        self._lowercase = lowercase
        self.words = {"": BREAK}

    def __missing__(self, run: str) -> bytes:
        if len(self) >= _MAX_REMEMBERED:
            self.clear()
        found = map(str.lower, words_of(run)) if self._lowercase else words_of(run)
        numbers = [self.words.setdefault(word, len(self.words)) for word in found]
        self[run] = packed = array("i", numbers).tobytes()
        return packed


def number_text(paragraphs: Iterable[str], scratch: IO[bytes], *, lowercase: bool) -> NumberedText:
    """The rows are mapped from `scratch`, so memory grows with the vocabulary alone."""
    numbers, end = _Numbers(lowercase), array("i", [BREAK]).tobytes()
    counts = np.zeros(1, np.int64)
    with progress("Reading paragraphs") as meter:
        for batch in batches(paragraphs, _BATCH_CHARACTERS, lambda line: len(line) + 1):
            data = end.join([b"".join(map(numbers.__getitem__, line.split())) for line in batch])
            scratch.write(data + end)
            earlier = counts
            counts = np.bincount(np.frombuffer(data, np.int32), minlength=len(numbers.words))
            counts[: len(earlier)] += earlier
            meter.advance(len(batch))
    counts[BREAK] = 0
    scratch.write(end * (ROW_LENGTH - scratch.tell() // len(end) % ROW_LENGTH))
    scratch.flush()
    rows = np.asarray(np.memmap(scratch, np.int32, "r")).reshape(-1, ROW_LENGTH)
    return NumberedText(list(numbers.words), counts, rows)
