"""Words as numbers, and the words in which two paragraphs may never differ."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from corpus.dedup import vocabulary as role
from corpus.dedup.arrays import Flags, Hashes, Indices, mix, ranges, slices, starts_of
from corpus.dedup.lexicon import Lexicon

BATCH_CHARACTERS = 1_500_000
"""Enough to pay for NumPy's calls, and little enough for the processor's cache."""

_PLACE_STEP = np.uint64(0x9E3779B97F4A7C15)
_thread = threading.local()


@dataclass(frozen=True, slots=True)
class Words:
    """The words of a batch of paragraphs, end to end."""

    hashes: Hashes
    roles: NDArray[np.uint16]
    counts: Indices
    """Words in each paragraph."""
    bars: Indices
    digests: Hashes
    """For each paragraph, a hash of its exact text."""
    _entries: Indices
    _neutral_forms: Hashes

    def lengths(self) -> Indices:
        """`counts` without the bars between cells, which would make a short table row long."""
        return self.counts - self.bars

    def neutral_hashes(self) -> Hashes:
        """Equal for words such as "over" and "under"."""
        return self._neutral_forms.take(self._entries)

    def guards(self) -> Hashes:
        """For each paragraph, a hash of its numbers, units and negations, in their order."""
        return self._hash_of(_is_guarded(self))

    def negation_contexts(self) -> tuple[Hashes, Hashes]:
        """Hashes of the two words before each negation, and of the two after."""
        ahead, behind = _ahead(self.roles, self.counts), _behind(self.roles, self.counts)
        ahead, behind = ahead | _ahead(ahead, self.counts), behind | _behind(behind, self.counts)
        return self._hash_of(_has(ahead, role.NEGATION)), self._hash_of(_has(behind, role.NEGATION))

    def _hash_of(self, chosen: Flags) -> Hashes:
        places = np.flatnonzero(chosen)
        counts = _counts(places, self.counts)
        order = ranges(np.zeros_like(counts), counts).view(np.uint64)
        sums = np.zeros(len(places) + 1, np.uint64)
        np.cumsum(mix(self.hashes[places] + order * _PLACE_STEP), out=sums[1:])
        bounds: Hashes = sums[np.append(0, np.cumsum(counts))]
        return np.diff(bounds)


def read_batches(texts: Sequence[str]) -> Iterator[Words]:
    """`read_words` for any amount of text."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return (read_words(texts[part]) for part in slices(lengths + 10, BATCH_CHARACTERS))


def read_words(texts: Sequence[str]) -> Words:
    """The punctuation around a word is ignored, and so is ordinary letter case."""
    if not hasattr(_thread, "lexicon"):
        _thread.lexicon = Lexicon()
    lexicon: Lexicon = _thread.lexicon
    encoded = list(map(str.encode, texts))
    data = b" ".join([*encoded, b""])
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) <= ord(" "))
    starts = np.empty_like(ends)
    starts[:1] = 0
    np.add(ends[:-1], 1, out=starts[1:])
    counts = _counts(ends, np.fromiter(map(len, encoded), np.int64, len(texts)) + 1)
    entries = lexicon.look_up(data, starts, ends)
    roles = lexicon.roles.take(entries)

    # A dash on its own counts only before a number, where it is a sign or makes a range.
    is_sign = _has(roles, role.DASH) & _has(_ahead(roles, counts), role.NUMBER)
    is_blank = _has(roles, role.BLANK | role.DASH) & ~is_sign
    entries, roles = entries[~is_blank], roles[~is_blank]
    counts -= _counts(np.flatnonzero(is_blank), counts)
    return Words(
        lexicon.forms.take(entries),
        roles,
        counts,
        _counts(np.flatnonzero(_has(roles, role.BAR)), counts),
        np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(texts)),
        entries,
        lexicon.neutral_forms,
    )


def _is_guarded(words: Words) -> Flags:
    roles, counts = words.roles, words.counts
    before, after = _behind(roles, counts), _ahead(roles, counts)
    two_before = before | _behind(before, counts)
    guarded = (
        _has(roles, role.NUMBER | role.NEGATION | role.UNIT | role.DASH)
        | _has(roles, role.COUNTED) & _has(two_before, role.NUMBER | role.UNIT)
        | _has(roles, role.ABBREVIATION) & _has(before, role.NUMBER)
        | _has(roles, role.LIMIT) & _has(after, role.NUMBER | role.COUNTED)
        | _has(before, role.PER)
        # The "og" is what tells "en og en halv" from "en halv".
        | _has(roles, role.AND) & _has(_ahead(after, counts), role.FRACTION)
    )
    # Each cell of a table row is a fact, and the first says what the others are about.
    is_row = words.bars > 0
    guarded[ranges(starts_of(counts)[is_row], counts[is_row])] = True
    return guarded


def _has(roles: NDArray[np.uint16], wanted: int) -> Flags:
    found: Flags = roles & wanted != 0
    return found


def _behind(roles: NDArray[np.uint16], counts: Indices) -> NDArray[np.uint16]:
    """The roles of the word before each, in its own paragraph."""
    shifted = np.roll(roles, 1)
    shifted[starts_of(counts)[counts > 0]] = 0
    return shifted


def _ahead(roles: NDArray[np.uint16], counts: Indices) -> NDArray[np.uint16]:
    shifted = np.roll(roles, -1)
    shifted[np.cumsum(counts)[counts > 0] - 1] = 0
    return shifted


def _counts(places: Indices, lengths: Indices) -> Indices:
    """How many of the ascending `places` fall in each of the runs."""
    return np.diff(np.searchsorted(places, np.cumsum(lengths)), prepend=0)
