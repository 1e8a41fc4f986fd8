"""fastText's character n-grams: which rows of its table make up a word's vector."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

END_OF_LINE = "</s>"
"""fastText's own word for a line break. It has no n-grams."""
_FNV_OFFSET, _FNV_PRIME = 2166136261, 16777619


def ngram_hashes(
    words: Sequence[str], shortest: int, longest: int
) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """For every n-gram of `<word>`: the word's place in `words`, and the n-gram's FNV-1a hash."""
    marked = ["" if word == END_OF_LINE else f"<{word}>" for word in words]
    lengths = np.fromiter(map(len, marked), np.intp, len(marked))
    # fastText reads bytes as signed, so those of æ, ø and å are widened with ones.
    data = np.frombuffer("".join(marked).encode(errors="surrogatepass"), np.int8).astype(np.uint32)
    offsets = np.flatnonzero(data & 0xC0 != 0x80)
    widths = np.diff(offsets, append=len(data))
    owners = np.repeat(np.arange(len(marked)), lengths)
    ends = np.cumsum(lengths)[owners]

    # An n-gram begins at every character, and each round makes them all a character longer.
    starts = np.arange(len(owners))
    hashes = np.full(len(starts), _FNV_OFFSET, np.uint32)
    found = [(owners[:0], hashes[:0])]
    for size in range(1, min(longest, lengths.max(initial=0)) + 1):
        fits = starts + size <= ends[starts]
        starts, hashes = starts[fits], hashes[fits]
        last = starts + size - 1
        for byte in range(4):
            has = np.flatnonzero(widths[last] > byte)
            hashes[has] = (hashes[has] ^ data[offsets[last[has]] + byte]) * _FNV_PRIME
        if size >= shortest:
            is_mark = (starts == (ends - lengths[owners])[starts]) | (starts == ends[starts] - 1)
            kept = ~is_mark | (size > 1)
            found.append((owners[starts[kept]], hashes[kept]))
    return np.concatenate([o for o, _ in found]), np.concatenate([h for _, h in found])


@dataclass(frozen=True, slots=True)
class Subwords:
    """The shape of a table with a row for each known word, followed by a row for each bucket."""

    known_words: int
    buckets: int
    shortest: int
    longest: int

    def rows(
        self, words: Sequence[str], places: NDArray[np.intp]
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Pairs of a word's place in `words` and one of its rows. A place of -1 is unknown."""
        owners, hashes = ngram_hashes(words, self.shortest, self.longest if self.buckets else 0)
        rows = self.known_words + hashes.astype(np.intp) % self.buckets
        known = np.flatnonzero(places >= 0)
        return np.concatenate([known, owners]), np.concatenate([places[known], rows])
