"""Reading evaluation sets. They can be patient records, so no message quotes them."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import compress, islice
from pathlib import Path
from typing import Any

from corpus.export.excerpt import Excerpt, map_paragraphs
from corpus.export.overlap import RUN_WORDS, OverlapIndex
from corpus.export.tally import OVERLAP, Tally
from meda_core.errors import require
from meda_core.files import LITTER
from meda_core.parallel import ordered_map
from meda_core.records import TABLE_SUFFIXES, read_table, read_text, suffix_of

SUFFIXES = (*TABLE_SUFFIXES, ".txt")
_TEXT_COLUMNS = {"text", "tekst", "sentence", "sætning"}
_NOTES = (".md", ".ann", ".conf")
"""What lies beside the texts in a data set's folder: its description, and brat's annotations."""


def read_evaluation_sets(paths: Iterable[str]) -> OverlapIndex:
    return OverlapIndex.build(text for path in paths for text in _texts(path))


def without_overlaps(
    excerpts: Iterable[Excerpt], index: OverlapIndex, tally: Tally
) -> Iterator[Excerpt]:
    for batch, overlaps in map_paragraphs(partial(ordered_map, index.overlaps), excerpts):
        clear = (not overlap for overlap in overlaps)
        for excerpt in batch:
            keep = list(islice(clear, len(excerpt.paragraphs)))
            if not all(keep):
                tally.dropped[excerpt.document.source][OVERLAP] += keep.count(False)
            if any(keep):
                texts, tokens = compress(excerpt.paragraphs, keep), compress(excerpt.tokens, keep)
                yield Excerpt(excerpt.document, excerpt.split, list(texts), list(tokens))


def _texts(name: str) -> Iterator[str]:
    path = Path(name)
    require(name and path.exists(), f"There is no evaluation set '{name}'. Check the spelling.")
    has_text = False
    for file in _files(path) if path.is_dir() else [path]:
        require(
            suffix_of(file) in SUFFIXES,
            f"{file} cannot be read as an evaluation set. "
            f"Convert it to one of {', '.join(SUFFIXES)}, or name the other files one by one.",
        )
        for text in [read_text(file)] if suffix_of(file) == ".txt" else _cells(file):
            has_text = has_text or any(map(str.isalpha, text))
            yield text
    require(has_text, f"The evaluation set {path} holds no text. Name the files with its texts.")


def _files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        # Office leaves a `~$` file beside a workbook that is open.
        if path.name in LITTER or path.name.startswith((".", "~$")):
            continue
        if path.is_dir():
            yield from _files(path)
        elif suffix_of(path) not in _NOTES:
            yield path


def _cells(table: Path) -> Iterator[str]:
    """Beside a text column, a short cell is a label, which says nothing of a paragraph."""
    names: set[str] = set()
    for record in read_table(table, ()):
        fields = record.fields
        if "off0" in fields and "span" in fields:  # Mentions, whose texts are in other files.
            return
        if _TEXT_COLUMNS.isdisjoint(fields):
            names.update(fields)
            yield from _strings(fields)
            continue
        for name, value in fields.items():
            is_text = name in _TEXT_COLUMNS
            yield from (s for s in _strings(value) if is_text or len(s.split()) >= RUN_WORDS)
    # In a table without a header, the first example was taken for one.
    yield from (name for name in names if " " in name)


def _strings(value: Any) -> Iterator[str]:
    """Those in a JSON value. A list of single words is a tokenised text."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list) and all(isinstance(x, str) and " " not in x for x in value):
        yield " ".join(value)
    elif isinstance(value, list | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)
