"""Finding the parts of a data set, and the format of each."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from meda_core.errors import UserError, require
from meda_core.records import TABLE_SUFFIXES, suffix_of
from training.classify.examples import SPLITS, split_named
from training.ner.formats import brat, conll, distemist, jsonl
from training.ner.formats.entries import Entry, named_once
from training.ner.formats.offsets import Tally
from training.ner.formats.parts import split_of
from training.ner.formats.plain import TEXT_FOLDER, children, files_under

_GOLD = "mentions.tsv"
_SNIFFED = (".txt", ".tsv", ".train", ".dev", ".test", ".testa", ".testb")
"""CoNLL files often have these."""


def find_parts(path: Path) -> dict[str, Path]:
    """The file or folder of each split that has annotations. Unsplit data is all `train`."""
    require(path.exists(), f"There is no {path}. Name an annotated file, or a folder.")
    if not path.is_dir() or _is_brat(path) or (path / _GOLD).exists():
        return {"train": path}
    inside = children(path)
    found = {}
    for split in SPLITS:
        named = [each for each in inside if split_of(each) == split and _is_annotated(each)]
        plain = [each for each in named if split_named(each.name.split(".")[0])]
        if named:
            found[split] = _only(plain or named, f"{path} has several {split} parts")
    if "train" in found:
        return found
    folders = [each for each in inside if each.is_dir()]
    if not found and len(folders) == 1 and len(wrapped := find_parts(folders[0])) > 1:
        return wrapped
    require(
        not found or (len(found) == 1 and set(sources(path)) <= set(_within(*found.values()))),
        f"{path} has a {next(iter(found), '')} part but no train part. "
        "Put 'train' in the name of the training file or folder, or name one part.",
    )
    return {"train": path}


def sources(path: Path) -> list[Path]:
    """What holds the annotations of one part: files, or a brat folder."""
    if not path.is_dir() or _is_brat(path):
        return [path]
    files = [file for file in files_under(path) if TEXT_FOLDER not in file.relative_to(path).parts]
    if tables := [file for file in files if distemist.is_table(file)]:
        # Beside the gold table may lie predictions, or the official release's table of codes.
        gold = [f for f in tables if f.name == _GOLD or "subtrack1" in f.parent.name]
        return [_only(gold or tables, f"{path} has several tables of mentions")]
    if any(files_under(path, ".ann")):
        return [path]
    found = [file for file in files if _holds_documents(file)]
    # Beside other data, a `.json` file is a description of it.
    return [file for file in found if suffix_of(file) != ".json"] or found


def read_part(path: Path, tally: Tally) -> Iterator[Entry]:
    found = sources(path)
    if not found:
        # Reading a table says which of its columns are missing.
        found = list(files_under(path, *TABLE_SUFFIXES))[:1]
    require(
        found,
        f"{path} has no annotations. Expected a table of mentions beside the texts, "
        "brat's .ann files, CoNLL or JSONL.",
    )
    several = len(found) > 1
    return named_once(entry for each in found for entry in _read(each, tally, several))


def format_of(source: Path) -> str:
    if source.is_dir() or source.suffix.lower() == ".ann":
        return "brat"
    if suffix_of(source) in jsonl.SUFFIXES:
        return "jsonl"
    return "conll" if not distemist.is_table(source) and conll.is_conll(source) else "table"


def _read(source: Path, tally: Tally, several: bool) -> Iterator[Entry]:
    """Numbered documents of several files are told apart by the file's name."""
    prefix = f"{source.stem}-" if several else ""
    match format_of(source):
        case "brat":
            return brat.read(source, tally)
        case "jsonl":
            return jsonl.read(source, prefix)
        case "conll":
            return conll.read(source, prefix)
    return distemist.read(source, tally)


def _is_brat(folder: Path) -> bool:
    return any(path.suffix.lower() == ".ann" for path in children(folder))


def _is_annotated(path: Path) -> bool:
    """A table counts even if it lacks a column, so that its fault is reported."""
    if path.is_dir():
        return bool(sources(path) or any(files_under(path, *TABLE_SUFFIXES)))
    return suffix_of(path) in TABLE_SUFFIXES or _holds_documents(path)


def _holds_documents(file: Path) -> bool:
    suffix = suffix_of(file)
    return suffix in (*jsonl.SUFFIXES, *conll.SUFFIXES) or (
        suffix in _SNIFFED and conll.is_conll(file)
    )


def _within(part: Path) -> list[Path]:
    return [part, *files_under(part)] if part.is_dir() else [part]


def _only(paths: Sequence[Path], problem: str) -> Path:
    if len(paths) > 1:
        names = " and ".join(path.name for path in paths[:5])
        raise UserError(f"{problem}: {names}. Name one of them, or move the others away.")
    return paths[0]
