"""Packing paragraphs into rows of one length (MeDa-BERT paper, section 2.2.1)."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.uint32]


class RowPacker:
    """Writes `[CLS] paragraph [SEP]`, with one more `[SEP]` after a document.

    A paragraph that does not fit is closed at the row's end and goes on in the next row. Room too
    small for a paragraph is filled with `[SEP]`, so only the last row has padding and the others
    train without an attention mask.
    """

    def __init__(self, length: int, *, cls_id: int, sep_id: int, pad_id: int) -> None:
        self._length, self._cls_id, self._sep_id, self._pad_id = length, cls_id, sep_id, pad_id
        self._open_row: Ids = np.empty(0, np.uint32)

    def add(self, ids: Ids, lengths: NDArray[np.int64], documents: Iterable[int]) -> Ids:
        """The rows that some documents complete.

        `ids` are their paragraphs end to end, `lengths` the number of ids in each paragraph, and
        `documents` the number of paragraphs in each document.
        """
        starts, sizes, end = self._lay_out(lengths.tolist(), documents)
        laid = np.full(end, self._sep_id, np.uint32)
        laid[: len(self._open_row)] = self._open_row
        laid[starts] = self._cls_id
        # Runs of markers and runs of ids take turns.
        runs = np.diff(np.stack([starts + 1, starts + 1 + sizes], 1).ravel(), prepend=0, append=end)
        laid[np.repeat(np.arange(len(runs)) % 2 == 1, runs)] = ids
        rows, self._open_row = np.split(laid, [end - end % self._length])
        return rows.reshape(-1, self._length)

    def finish(self) -> Ids:
        padding = -len(self._open_row) % self._length
        last: Ids = np.pad(self._open_row, (0, padding), constant_values=self._pad_id)
        return last.reshape(-1, self._length)

    def _lay_out(
        self, lengths: Iterable[int], documents: Iterable[int]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], int]:
        """With the rows end to end: each piece's `[CLS]`, its number of ids, and the end of all."""
        starts, sizes = [], []
        remaining, end, row_end = iter(lengths), len(self._open_row), self._length
        for paragraph_count in documents:
            for left in islice(remaining, paragraph_count):
                while left:
                    room = row_end - end - 2
                    size = left if left < room else room
                    starts.append(end)
                    sizes.append(size)
                    left -= size
                    end += size + 2
                    if row_end - end < 3:
                        end, row_end = row_end, row_end + self._length
            if end % self._length:
                end += 1
                if row_end - end < 3:
                    end, row_end = row_end, row_end + self._length
        return np.array(starts, np.int64), np.array(sizes, np.int64), end
