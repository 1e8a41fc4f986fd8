"""fastText's update with negative sampling, which Numba compiles for this processor."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

_SURE = 20
"""Beyond this score the sigmoid is 0 or 1, and further out the exponential would overflow."""


class Model(NamedTuple):
    inputs: NDArray[np.float32]
    """A row for each word, followed by a row for each bucket."""
    outputs: NDArray[np.float32]
    rows: NDArray[np.intp]
    """Word `n` is the mean of the inputs `rows[starts[n] : starts[n + 1]]`."""
    starts: NDArray[np.intp]


class Windows(NamedTuple):
    """The word at `place` has the others in `words[firsts[place] : ends[place]]` as context."""

    words: NDArray[np.intp]
    firsts: NDArray[np.intp]
    ends: NDArray[np.intp]


@njit(nogil=True, fastmath=True, error_model="numpy")
def learn(
    model: Model, windows: Windows, negatives: NDArray[np.intp], rate: float, skipgram: bool
) -> None:
    """Predicts each word from its context: in CBOW from all of it, in skip-gram word by word.

    The rows of `negatives` are spread evenly over the words. It is one function of plain loops,
    because each call, slice or list costs reference counts that the threads would fight over.
    """
    (inputs, outputs, rows, starts), (words, firsts, ends) = model, windows
    dimensions, choices = inputs.shape[1], negatives.shape[1] + 1
    total, change = np.empty(dimensions, np.float32), np.empty(dimensions, np.float32)
    scores, errors = np.empty(choices, np.float32), np.empty(choices, np.float32)
    targets = np.empty(choices, np.intp)
    for place, word in enumerate(words):
        for choice in range(1, choices):
            targets[choice] = negatives[place * len(negatives) // len(words), choice - 1]
        targets[0] = word
        span = 1 if skipgram else ends[place] - firsts[place]
        for first in range(firsts[place], ends[place], span):
            # Add up the context's rows.
            total[:], change[:], count = 0, 0, 0
            for other in range(first, first + span):
                if other != place:
                    for at in range(starts[words[other]], starts[words[other] + 1]):
                        row, count = rows[at], count + 1
                        for d in range(dimensions):
                            total[d] += inputs[row, d]
            if not count:
                continue
            # Score their mean against the right word, which is choice 0, and the wrong ones.
            for choice in range(choices):
                target, score = targets[choice], np.float32(0)
                for d in range(dimensions):
                    score += total[d] * outputs[target, d]
                scores[choice] = min(max(score / count, -_SURE), _SURE)
            for choice in range(choices):
                errors[choice] = rate * ((choice == 0) - 1 / (1 + np.exp(-scores[choice])))
            # Move those words and the context down the gradient of the logistic loss.
            for choice in range(choices):
                target, error = targets[choice], errors[choice]
                if choice == 0 or target != word:
                    share = error / np.float32(count)
                    for d in range(dimensions):
                        change[d] += error * outputs[target, d]
                        outputs[target, d] += share * total[d]
            for other in range(first, first + span):
                if other != place:
                    for at in range(starts[words[other]], starts[words[other] + 1]):
                        row = rows[at]
                        for d in range(dimensions):
                            inputs[row, d] += change[d]


with suppress(RuntimeError):  # Where no folder can be written to, each run compiles anew.
    learn.enable_caching()
