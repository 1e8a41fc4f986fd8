"""Word vectors from any file, behind one interface."""

import hashlib
import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from meda_core.errors import UserError, require
from meda_core.files import atomic_file, write_json
from meda_core.normal_form import normalise
from meda_core.spacing import add_spacing
from training.embed.bin_file import MAGIC, BinFile
from training.embed.paths import NOTES, STEM, SUFFIXES, file_in, is_vectors
from training.embed.vec_file import GZIP_MAGIC, VecFile

__all__ = ["Notes", "Vectors", "is_vectors", "load_vectors", "words_of"]

WORDS_AT_ONCE = 4096
_SAMPLES, _SAMPLE_BYTES = 256, 2**16


def words_of(text: str) -> list[str]:
    """The words and runs of marks in `text`, after the spacing of the paper's section 2.2."""
    return add_spacing(normalise(text)).split()


@dataclass(frozen=True, slots=True)
class Notes:
    restricted_sources: list[str] = field(default_factory=list)
    lowercase: bool = False

    def __post_init__(self) -> None:
        names = self.restricted_sources
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise TypeError("restricted_sources must be a list of names")
        if not isinstance(self.lowercase, bool):
            raise TypeError("lowercase must be true or false")

    def write(self, folder: Path) -> None:
        write_json(folder / NOTES, asdict(self))


class Vectors:
    def __init__(self, path: Path, file: BinFile | VecFile, notes: Notes) -> None:
        self.path, self._file, self._notes = path, file, notes
        self.dimensions = file.dimensions
        self.restricted_sources = notes.restricted_sources
        self.has_subwords = file.has_subwords

    @property
    def words(self) -> list[str]:
        """The vocabulary, in the file's order: as a rule the most frequent word first."""
        return self._file.words

    def spelling(self, word: str) -> str | None:
        """`word` as the vocabulary has it, in another letter case if need be."""
        return word if word in self._places else self._by_lower_case.get(word.lower())

    def lookup(self, words: Sequence[str]) -> NDArray[np.float32]:
        """A row for each word. An unknown one is built from its n-grams, as fastText does it.

        In a file without n-grams, it gets the vector of another letter case, or else zeros.
        """
        if self._notes.lowercase:
            words = [word.lower() for word in words]
        if not self.has_subwords:
            words = [self.spelling(word) or word for word in words]
        found = np.empty((len(words), self.dimensions), np.float32)
        for start in range(0, len(words), WORDS_AT_ONCE):
            some = words[start : start + WORDS_AT_ONCE]
            places = np.array([self._places.get(word, -1) for word in some])
            found[start : start + len(some)] = self._file.vectors(some, places)
        return found

    def identity(self) -> str:
        """A checksum of the size and of 16 MiB from all over the file: training alters them all."""
        size = self.path.stat().st_size
        digest = hashlib.sha256(json.dumps([size, self._notes.lowercase]).encode())
        with self.path.open("rb") as stream:
            for start in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
                stream.seek(start)
                digest.update(stream.read(_SAMPLE_BYTES))
        return digest.hexdigest()

    def save(self, folder: Path) -> None:
        """Put the file in `folder`, where `load_vectors` finds it. A hard link takes no space."""
        with self.path.open("rb") as stream:
            suffix = ".vec.gz" if stream.peek().startswith(GZIP_MAGIC) else ".vec"
            target = folder / (STEM + (".bin" if isinstance(self._file, BinFile) else suffix))
            folder.mkdir(parents=True, exist_ok=True)
            if not (target.exists() and target.samefile(self.path)):
                for end in SUFFIXES:
                    (folder / (STEM + end)).unlink(missing_ok=True)
                try:
                    os.link(self.path.resolve(), target)
                except OSError:
                    with atomic_file(target) as copy:
                        shutil.copyfileobj(stream, copy, 2**20)
        self._notes.write(folder)

    @cached_property
    def _places(self) -> dict[str, int]:
        """Filled from the end, so that the first of two equal words counts."""
        return dict(zip(reversed(self.words), reversed(range(len(self.words))), strict=True))

    @cached_property
    def _by_lower_case(self) -> dict[str, str]:
        return {word.lower(): word for word in reversed(self.words)}


def load_vectors(path: Path) -> Vectors:
    """Open a folder from `meda embed train` or `Vectors.save`, a fastText `.bin`, or a `.vec`."""
    file = file_in(path) if path.is_dir() else path
    if file is None or not file.is_file():
        raise UserError(
            f"There are no word vectors at {path}. "
            "Give a folder from `meda embed train`, or a .bin or .vec file."
        )
    require(
        not file.name.lower().endswith(".bin.gz"),
        f"{file} is compressed, and too large to read so. Unpack it first, with gunzip.",
    )
    with file.open("rb") as stream:
        is_bin = stream.read(len(MAGIC)) == MAGIC
    return Vectors(file, BinFile(file) if is_bin else VecFile(file), _notes_of(file))


def _notes_of(file: Path) -> Notes:
    path = file.with_name(NOTES)
    if file.name.removeprefix(STEM) not in SUFFIXES or not path.exists():
        return Notes()
    try:
        return Notes(**json.loads(path.read_bytes()))
    except (ValueError, TypeError, RecursionError) as error:
        raise UserError(f"{path} is damaged. Copy the folder again.") from error
