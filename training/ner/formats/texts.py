"""Texts to tag, from any format."""

import logging
from collections.abc import Iterator
from pathlib import Path

from meda_core.errors import require
from meda_core.records import TABLE_SUFFIXES, suffix_of
from training.ner.formats import conll, distemist, jsonl
from training.ner.formats.entries import Entry, name_of, named_once
from training.ner.formats.plain import TEXT_FOLDER, by_name, files_under, read_exactly
from training.ner.mentions import Document

logger = logging.getLogger(__name__)

_COLLECTIONS = (*TABLE_SUFFIXES, *jsonl.SUFFIXES, *conll.SUFFIXES)


def read_texts(path: Path, *, warn: bool = True) -> Iterator[Document]:
    """One at a time, and without any annotations."""
    require(path.exists(), f"There is no {path}. Name a text file, a table or a folder of texts.")
    entries = _in_folder(path, warn) if path.is_dir() else named_once(_in_file(path))
    return (Document(entry.name, entry.text or "") for entry in entries)


def _in_folder(folder: Path, warn: bool) -> Iterator[Entry]:
    files = list(files_under(folder, ".txt"))
    if not files:
        others = list(files_under(folder, *_COLLECTIONS))
        require(others, f"{folder} has no .txt files. Save the texts as such, or name a table.")
        require(len(others) == 1, f"{folder} has no .txt files, and several tables. Name one.")
        return named_once(_in_file(others[0]))
    chosen = [file for file in files if TEXT_FOLDER in file.relative_to(folder).parts] or files
    if warn and (passed := len(files) - len(chosen)):
        logger.warning("Left out, as they are not in %s: %d .txt files.", TEXT_FOLDER, passed)
    return map(_plain, by_name(chosen).values())


def _in_file(path: Path) -> Iterator[Entry]:
    suffix = suffix_of(path)
    require(
        not distemist.is_table(path),
        f"{path} is a table of mentions. Name the folder of its texts.",
    )
    if suffix not in (*jsonl.SUFFIXES, ".csv") and conll.is_conll(path):
        return conll.read(path, annotated=False)
    if suffix in _COLLECTIONS:
        return jsonl.read(path, annotated=False)
    require(
        path.suffix.lower() in (".txt", ".text", ".md", ""),
        f"{path} cannot be read. Save it as .txt, .csv, .tsv, .xlsx, .jsonl or .conll.",
    )
    return iter([_plain(path)])


def _plain(file: Path) -> Entry:
    return Entry(str(file), name_of(file.stem), read_exactly(file))
