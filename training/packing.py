"""Several short inputs in one row, so that a random batch needs next to no padding."""

import bisect
from typing import NamedTuple

import numpy as np

from training.runtime import Indices


class Packed(NamedTuple):
    places: Indices
    """For each token, input after input, its place, counted through all the rows."""
    owners: Indices
    """Rows by places: the number of the input that is there. Padding has -1."""


def pack(lengths: Indices, width: int) -> Packed:
    """Each row is filled with the longest inputs that still fit."""
    starts, end = np.empty_like(lengths), 0
    waiting = sorted((length, number) for number, length in enumerate(lengths.tolist()))
    while waiting:
        room = width - end % width
        if fitting := bisect.bisect(waiting, (room, len(lengths))):
            length, number = waiting.pop(fitting - 1)
            starts[number], end = end, end + length
        else:
            end += room
    inputs, positions = spread(lengths)
    places, owners = starts[inputs] + positions, np.full(end + -end % width, -1)
    owners[places] = inputs
    return Packed(places, owners.reshape(-1, width))


def spread(lengths: Indices) -> tuple[Indices, Indices]:
    """For each item of runs of these lengths: the number of its run, and its place in it."""
    runs = np.repeat(np.arange(len(lengths)), lengths)
    return runs, np.arange(len(runs)) - (lengths.cumsum() - lengths)[runs]
