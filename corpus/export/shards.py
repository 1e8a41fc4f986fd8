"""The token export: NumPy files of packed rows, and the tokenizer that made them."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.format import header_data_from_array_1_0, write_array_header_1_0
from xxhash import xxh3_64_intdigest

from corpus.export.excerpt import Excerpt, map_paragraphs
from corpus.export.packing import Ids, RowPacker
from corpus.export.word_cache import WordCache, number_words
from corpus.settings.export import ExportSettings
from meda_core.errors import first_line
from meda_core.manifest import TOKENIZER_FOLDER
from meda_core.parallel import threaded_map
from meda_core.tokenizer import TextEncoder

TOKENS_PER_SHARD = 2**25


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

    def add(self, rows: Ids) -> None:
        for row in rows:
            digest = xxh3_64_intdigest(row.data)
            if digest in self._seen:
                self.counts["repeated_rows"] += 1
                continue
            self._seen.add(digest)
            self.counts["rows"] += 1
            self._buffer[self._filled] = row
            self._filled += 1
            if self._filled == len(self._buffer):
                self.flush()

    def flush(self) -> None:
        if self._filled:
            rows = self._buffer[: self._filled]
            # `np.save` would report a full disk as "N requested and M written".
            with Path(f"{self._stem}-{self._files:05d}.npy").open("wb") as stream:
                write_array_header_1_0(stream, header_data_from_array_1_0(rows))
                stream.write(rows.data)
            self._filled, self._files = 0, self._files + 1


def write_shards(
    folder: Path, excerpts: Iterable[Excerpt], encoder: TextEncoder, settings: ExportSettings
) -> dict[str, dict[str, int]]:
    """Returns each split's counts of rows."""
    writers: dict[str, _SplitWriter] = {}
    cache = WordCache(encoder, spacing=settings.spacing)
    encode = partial(threaded_map, partial(number_words, split=cache.splits), cache.encode)
    for batch, (ids, lengths) in map_paragraphs(encode, excerpts):
        splits = np.array([excerpt.split for excerpt in batch])
        sizes = np.array([len(excerpt.paragraphs) for excerpt in batch])
        for split in {excerpt.split for excerpt in batch}:
            if split not in writers:
                writers[split] = _SplitWriter(folder / split, encoder, settings.row_length)
            writer, own = writers[split], np.repeat(splits == split, sizes)
            own_ids = ids[np.repeat(own, lengths)]
            writer.add(writer.packer.add(own_ids, lengths[own], sizes[splits == split].tolist()))
    for writer in writers.values():
        writer.add(writer.packer.finish())
        writer.flush()
    try:
        encoder.save(folder / TOKENIZER_FOLDER)
    except Exception as error:  # The tokenizers library raises no OSError for a full disk.
        raise OSError(first_line(error)) from error
    return {split: writer.counts for split, writer in writers.items()}
