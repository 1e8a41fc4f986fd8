"""Several short inputs in one row, so that a random batch needs next to no padding."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from training.runtime import Indices


@dataclass(frozen=True, slots=True)
class Packed:
    """The first three are rows by places."""

    ids: Indices
    positions: Indices
    """Counted from the start of each input."""
    owners: Indices
    """The number of the input that a place belongs to. Padding has -1."""
    starts: Indices
    """Where each input begins, counted through all the rows."""


def pack(inputs: Sequence[Sequence[int]], pad_id: int) -> Packed:
    """Rows are as wide as the longest input, and each is filled with the longest that still fit."""
    lengths = np.array([len(each) for each in inputs])
    width, starts, end = int(lengths.max()), np.empty_like(lengths), 0
    waiting = sorted((length, number) for number, length in enumerate(lengths.tolist()))
    while waiting:
        room = width - end % width
        if fitting := bisect.bisect(waiting, (room, len(inputs))):
            length, number = waiting.pop(fitting - 1)
            starts[number], end = end, end + length
        else:
            end += room
    owners = np.repeat(np.arange(len(inputs)), lengths)
    positions = np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]

    def laid_out(values: Indices, filler: int) -> Indices:
        places = np.full(end + -end % width, filler)
        places[starts[owners] + positions] = values
        return places.reshape(-1, width)

    ids = np.concatenate(inputs)
    return Packed(laid_out(ids, pad_id), laid_out(positions, 0), laid_out(owners, -1), starts)
