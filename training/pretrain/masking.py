"""Dynamic masking as a function of seed, epoch and row."""

from dataclasses import dataclass

import numpy as np

from meda_core.tokenizer import TextEncoder
from training.runtime import Indices

IGNORED = -100


@dataclass(frozen=True, slots=True)
class MaskedRows:
    inputs: Indices
    positions: Indices
    """Where to predict, in the flattened inputs. Each row has equally many, so shapes are fixed."""
    labels: Indices
    """The true token at each position, or `IGNORED` where a position only fills up."""


class Masker:
    """Chooses `rate` of a row's ordinary tokens: 80% become the mask, 10% a random token."""

    def __init__(self, encoder: TextEncoder, rate: float) -> None:
        self.is_ordinary = np.ones(len(encoder.tokenizer), bool)
        self.is_ordinary[list(encoder.special_ids)] = False
        self._ordinary_ids = np.flatnonzero(self.is_ordinary)
        self._rate, self._mask_id = rate, encoder.mask_id

    def label_counts(self, ordinary_counts: Indices) -> Indices:
        chosen: Indices = np.rint(ordinary_counts * self._rate).astype(np.int64)
        return chosen.clip(1, ordinary_counts)

    def mask(self, rows: Indices, numbers: Indices, *key: int) -> MaskedRows:
        """A row's masks depend on `key` and its number, and not on the rest of the batch."""
        length = rows.shape[1]
        width = int(self.label_counts(np.array([length]))[0])
        draws = np.array(
            [np.random.default_rng([*key, n]).random(length + 2 * width) for n in numbers.tolist()]
        )
        order, action, replacement = np.split(draws, [length, length + width], axis=1)
        ordinary = self.is_ordinary[rows]
        columns = np.argsort(np.where(ordinary, order, 2), axis=1)[:, :width]
        chosen = np.arange(width) < self.label_counts(ordinary.sum(axis=1))[:, None]

        originals = np.take_along_axis(rows, columns, axis=1)
        random_ids = self._ordinary_ids[(replacement * len(self._ordinary_ids)).astype(np.int64)]
        shown = np.select(
            [~chosen, action < 0.8, action < 0.9], [originals, self._mask_id, random_ids], originals
        )
        inputs = rows.copy()
        np.put_along_axis(inputs, columns, shown, axis=1)
        positions = columns + length * np.arange(len(rows))[:, None]
        return MaskedRows(inputs, positions.ravel(), np.where(chosen, originals, IGNORED).ravel())
