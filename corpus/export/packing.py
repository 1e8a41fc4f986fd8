"""Packing paragraphs into rows of one length (MeDa-BERT paper, section 2.2.1)."""

from collections.abc import Iterable, Iterator


class RowPacker:
    """Writes `[CLS] paragraph [SEP]`, with one more `[SEP]` after a document.

    A paragraph that does not fit is closed at the row's end and goes on in the next row. Room too
    small for a paragraph is filled with `[SEP]`, so only the last row has padding and the others
    train without an attention mask.
    """

    def __init__(self, length: int, *, cls_id: int, sep_id: int, pad_id: int) -> None:
        self._length, self._cls_id, self._sep_id, self._pad_id = length, cls_id, sep_id, pad_id
        self._row: list[int] = []

    def add_document(self, paragraphs: Iterable[list[int]]) -> Iterator[list[int]]:
        """The rows that this document completes."""
        for ids in paragraphs:
            start = 0
            while start < len(ids):
                end = start + self._length - len(self._row) - 2
                self._row += [self._cls_id, *ids[start:end], self._sep_id]
                start = end
                yield from self._close_if_full()
        if self._row:
            self._row.append(self._sep_id)
            yield from self._close_if_full()

    def finish(self) -> Iterator[list[int]]:
        if self._row:
            yield self._close(self._pad_id)

    def _close_if_full(self) -> Iterator[list[int]]:
        if self._length - len(self._row) < 3:
            yield self._close(self._sep_id)

    def _close(self, filler: int) -> list[int]:
        row, self._row = self._row, []
        return row + [filler] * (self._length - len(row))
