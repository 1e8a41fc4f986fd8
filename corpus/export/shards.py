"""The token export: NumPy files of packed rows, and the tokenizer that made them."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from corpus.export.packing import RowPacker
from corpus.export.selection import Excerpt
from meda_core.batching import batches
from meda_core.manifest import TOKENIZER_FOLDER
from meda_core.tokenizer import TextEncoder

TOKENS_PER_SHARD = 2**25
WORDS_PER_BATCH = 200_000


class _SplitWriter:
    """Collects the rows of one split, without repeats, into numbered files."""

    def __init__(self, stem: Path, encoder: TextEncoder, row_length: int) -> None:
        self.packer = RowPacker(
            row_length, cls_id=encoder.cls_id, sep_id=encoder.sep_id, pad_id=encoder.pad_id
        )
        self.counts = {"rows": 0, "repeated_rows": 0}
        self._stem = stem
        dtype = "<u2" if len(encoder.tokenizer) <= 2**16 else "<u4"
        self._buffer = np.empty((TOKENS_PER_SHARD // row_length, row_length), dtype)
        self._filled = self._files = 0
        self._seen: set[int] = set()

    def add(self, rows: Iterable[list[int]]) -> None:
        for row in rows:
            self._buffer[self._filled] = row
            digest = xxh3_64_intdigest(self._buffer[self._filled].tobytes())
            if digest in self._seen:
                self.counts["repeated_rows"] += 1
                continue
            self._seen.add(digest)
            self.counts["rows"] += 1
            self._filled += 1
            if self._filled == len(self._buffer):
                self.flush()

    def flush(self) -> None:
        if self._filled:
            np.save(f"{self._stem}-{self._files:05d}.npy", self._buffer[: self._filled])
            self._filled, self._files = 0, self._files + 1


def write_shards(
    folder: Path, excerpts: Iterable[Excerpt], encoder: TextEncoder, row_length: int
) -> dict[str, dict[str, int]]:
    """Returns each split's counts of rows."""
    writers: dict[str, _SplitWriter] = {}
    for batch in batches(excerpts, WORDS_PER_BATCH, lambda excerpt: excerpt.tokens):
        encoded = iter(encoder.encode([text for excerpt in batch for text in excerpt.paragraphs]))
        for excerpt in batch:
            if excerpt.split not in writers:
                writers[excerpt.split] = _SplitWriter(folder / excerpt.split, encoder, row_length)
            writer = writers[excerpt.split]
            writer.add(writer.packer.add_document(islice(encoded, len(excerpt.paragraphs))))
    for writer in writers.values():
        writer.add(writer.packer.finish())
        writer.flush()
    encoder.save(folder / TOKENIZER_FOLDER)
    return {split: writer.counts for split, writer in writers.items()}
