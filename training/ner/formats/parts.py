"""The names that data sets give their training, validation and test parts."""

import re
from pathlib import Path

from meda_core.tables.header import name_key
from training.classify.examples import split_named

_BENCHMARK_NAMES = {"devel": "validation", "testa": "validation", "testb": "test"}


def split_of(path: Path) -> str | None:
    """From any word of its name, as in `da_ddt-ud-dev.iob2`. `train_dev.tsv` is of neither."""
    words = re.findall(r"[^\W\d_]+", name_key(path.name))
    splits = {split_named(word) or _BENCHMARK_NAMES.get(word) for word in words} - {None}
    return splits.pop() if len(splits) == 1 else None
