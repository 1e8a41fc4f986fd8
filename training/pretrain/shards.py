"""Reading a shard export."""

from pathlib import Path

import numpy as np

from meda_core.errors import UserError, require
from meda_core.files import value_checksum
from meda_core.manifest import MANIFEST, Manifest, require_whole
from meda_core.tokenizer import TextEncoder
from training.runtime import Indices


class Rows:
    """Token rows in memory-mapped files, numbered across them."""

    def __init__(self, arrays: list[np.ndarray]) -> None:
        self._arrays = arrays
        self._starts = np.cumsum([0, *map(len, arrays)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def take(self, indices: Indices) -> Indices:
        files = np.searchsorted(self._starts, indices, side="right") - 1
        places = zip(files, indices - self._starts[files], strict=True)
        return np.array([self._arrays[file][row] for file, row in places], np.int64)

    def count(self, is_counted: np.ndarray) -> Indices:
        """For each row, its tokens for whose id `is_counted` is true."""
        blocks = (a[start : start + 4096] for a in self._arrays for start in range(0, len(a), 4096))
        return np.concatenate([is_counted[block].sum(axis=1) for block in blocks])

    def without_last(self, count: int) -> tuple["Rows", "Rows"]:
        """All but the last `count` rows, and those."""
        cuts = np.maximum(len(self) - count - self._starts[:-1], 0)
        pairs = list(zip(self._arrays, cuts, strict=True))
        return Rows([a[:cut] for a, cut in pairs]), Rows([a[cut:] for a, cut in pairs])


class Shards:
    """An export whose files are known to be whole."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, Manifest.read(folder)
        require(
            self.manifest.tokenizer_fingerprint,
            f"{folder} holds text, not shards. Export with --format shards --tokenizer MODEL.",
        )
        self._files = {n: sha for n, sha in self.manifest.files.items() if n.endswith(".npy")}
        for name, checksum in self._files.items():
            require_whole(folder / name, checksum)
        stated = sum(counts.get("rows", 0) for counts in self.manifest.counts.values())
        require(
            {"row_length", "tokenizer", "spacing"} <= self.manifest.settings.keys()
            and stated == len(self.rows("train")) + len(self.rows("validation")),
            f"{folder / MANIFEST} does not fit the shards. Copy or export them again.",
        )
        self.row_length: int = self.manifest.settings["row_length"]

    def checksum(self) -> str:
        """Of the tokens alone: a new date or licence is no reason to train again."""
        return value_checksum(self._files)

    def rows(self, split: str) -> Rows:
        names = sorted(name for name in self._files if name.startswith(split))
        return Rows([np.load(self.folder / name, mmap_mode="r") for name in names])

    def require_tokenizer(self, encoder: TextEncoder, model: str) -> None:
        if encoder.fingerprint() != self.manifest.tokenizer_fingerprint:
            raise UserError(
                f"{self.folder} was made with the tokenizer of "
                f"'{self.manifest.settings['tokenizer']}', but '{model}' has another. "
                f"Export again with --tokenizer {model}, or choose that model with --model."
            )
