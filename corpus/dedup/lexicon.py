"""Looking up the words of a text in NumPy, so that Python sees each distinct word only once."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from corpus.dedup.arrays import Hashes, Indices, is_first, mix, ranges
from corpus.dedup.vocabulary import BLANK, describe

SLOT_BITS = 19
CAPACITY = 2**20
"""A lexicon starts afresh when it is full."""

_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)
_SPREAD = np.uint64(0x9E3779B97F4A7C15)
"""Odd, so it loses nothing, and it makes the top bits depend on all the others."""
_TO_SLOT = np.uint64(64 - SLOT_BITS)


class Lexicon:
    """A cache of `describe`, as columns. Entry 0 is the empty piece."""

    _size: int

    def __init__(self) -> None:
        # Once glibc has freed a block this large, it stops handing each batch's arrays back to
        # the system, which would cost a tenth of the time in page faults.
        np.empty(30_000_000, np.uint8)
        self._clear(CAPACITY)

    def look_up(self, data: bytes, starts: Indices, ends: Indices) -> Indices:
        """The entry of each piece of `data`. It is good until the next call."""
        if self._size + len(starts) > len(self._keys):
            self._clear(CAPACITY + len(starts))
        keys = _keys(data, starts, ends)
        entries, missed = self._probe(keys, 0)
        entries[missed], missed_twice = self._probe(keys[missed], 1)
        missed = missed[missed_twice]
        if len(missed):
            missed = missed[np.argsort(keys[missed])]
            is_new = is_first(keys[missed])
            entries[missed] = self._size - 1 + np.cumsum(is_new)
            new = missed[is_new]
            self._add(keys[new], _pieces(data, starts[new], ends[new]))
        return entries

    def _probe(self, keys: Hashes, way: int) -> tuple[Indices, Indices]:
        """The entries in one of the two slots that each key has, and where they are another's."""
        entries = self._slots[way].take((keys >> _TO_SLOT).view(np.int64)).astype(np.int64)
        return entries, np.flatnonzero(self._keys.take(entries) != keys)

    def _add(self, keys: Hashes, pieces: list[str]) -> None:
        # One flat list, because as many live tuples would keep the garbage collector busy.
        fields: list[Any] = list(chain.from_iterable(map(describe, pieces)))
        added = slice(self._size, self._size + len(keys))
        self._keys[added] = keys
        self.forms[added] = hash_words(fields[::3])
        self.neutral_forms[added] = hash_words(fields[1::3])
        self.roles[added] = fields[2::3]
        # The first slot is never given up: the words that come first are mostly the frequent ones.
        slots = (keys >> _TO_SLOT).view(np.int64)
        is_taken = self._slots[0, slots] > 0
        self._slots[is_taken.astype(np.int64), slots] = np.arange(added.start, added.stop)
        self._size = added.stop

    def _clear(self, capacity: int) -> None:
        self._slots = np.zeros((2, 2**SLOT_BITS), np.int32)
        self._keys, self.forms, self.neutral_forms = np.zeros((3, capacity), np.uint64)
        self.roles = np.zeros(capacity, np.uint16)
        self.roles[0], self._size = BLANK, 1


def hash_words(words: Iterable[str]) -> Hashes:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, words)), np.uint64)


def _pieces(data: bytes, starts: Indices, ends: Indices) -> list[str]:
    sizes = ends - starts + 1
    spaced = np.frombuffer(data, np.uint8).take(ranges(starts, sizes), mode="clip")
    spaced[np.cumsum(sizes) - 1] = ord(" ")
    return spaced.tobytes().decode().split(" ")[:-1]


def _keys(data: bytes, starts: Indices, ends: Indices) -> Hashes:
    """A hash of each piece's bytes. Most fit in one 64-bit number, and nearly all in three."""
    windows = np.ndarray(len(data) + 1, "<u8", data + bytes(8), strides=(1,))
    lengths = ends - starts
    keys: Hashes = windows[starts]
    keys &= _FIRST_BYTES.take(np.minimum(lengths, 8))
    keys *= _SPREAD
    long = np.flatnonzero(lengths > 8)
    for done in (8, 16):
        left = lengths[long] - done
        rest = windows[starts[long] + done] & _FIRST_BYTES.take(np.minimum(left, 8))
        keys[long] = (mix(keys[long]) + rest) * _SPREAD
        long = long.compress(left > 8)
    keys[long] = hash_words(_pieces(data, starts[long], ends[long]))
    return keys
