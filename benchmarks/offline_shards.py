"""Shards for the pretraining benchmark, made without a download or a database."""

from itertools import chain
from pathlib import Path

import numpy as np
from transformers import BertTokenizer

from benchmarks.real_data import data_folder, leaflets
from corpus.export.packing import RowPacker
from corpus.export.word_cache import WordCache, number_words
from meda_core.files import file_checksum
from meda_core.manifest import TOKENIZER_FOLDER, Manifest
from meda_core.tokenizer import TextEncoder

ROW_LENGTH = 512
VALIDATION_ROWS = 8


def write_benchmark_shards(folder: Path, vocabulary_size: int, batch_size: int) -> str:
    """From the leaflets if they are at hand, else from random words. Returns which it was."""
    data = data_folder()
    documents = [record["text"].splitlines() for record in leaflets(data)] if data else _random()
    untrained = BertTokenizer(do_lower_case=False)
    tokenizer = untrained.train_new_from_iterator(documents, vocabulary_size, show_progress=False)
    tokenizer.save_pretrained(folder / TOKENIZER_FOLDER)
    encoder = TextEncoder(str(folder / TOKENIZER_FOLDER))
    packer = RowPacker(
        ROW_LENGTH, cls_id=encoder.cls_id, sep_id=encoder.sep_id, pad_id=encoder.pad_id
    )
    ids, lengths = WordCache(encoder).encode(number_words(list(chain.from_iterable(documents))))
    rows = packer.add(ids, lengths, map(len, documents))
    # Whole batches, so that each step has equally many tokens for every contender.
    train_rows = (len(rows) - VALIDATION_ROWS) // batch_size * batch_size
    np.save(folder / "train-00000.npy", np.array(rows[:train_rows], "<u4"))
    np.save(folder / "validation-00000.npy", np.array(rows[-VALIDATION_ROWS:], "<u4"))
    name = "Danish medicine leaflets" if data else "random words"
    Manifest(
        settings={"tokenizer": "benchmark", "row_length": ROW_LENGTH, "spacing": False},
        corpus_checksum="",
        licences={name: [""]},
        counts={},
        tokenizer_fingerprint=encoder.fingerprint(),
        files={path.name: file_checksum(path) for path in folder.glob("*.npy")},
    ).write(folder)
    return name


def _random() -> list[list[str]]:
    """Two million words with Zipf frequencies, in paragraphs of 40."""
    words = np.random.default_rng(0).zipf(1.2, (1000, 50, 40)) % 50_000
    return [[" ".join(f"w{word}" for word in line) for line in document] for document in words]
