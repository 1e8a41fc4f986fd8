"""Plain text files, and folders of them."""

import codecs
from collections.abc import Iterable, Iterator
from pathlib import Path

from meda_core.decoding import decode
from meda_core.files import LITTER
from training.ner.formats.entries import MAX_CHARACTERS, name_of, same_name, too_long
from training.ner.formats.offsets import BOM

TEXT_FOLDER = "text_files"
"""DisTEMIST's name for it."""


def read_exactly(path: Path) -> str:
    """With its line endings and any UTF-8 byte order mark, since offsets count them."""
    if path.stat().st_size > 4 * MAX_CHARACTERS:
        raise too_long(path)
    data = path.read_bytes()
    return BOM * data.startswith(codecs.BOM_UTF8) + decode(data, path)


def children(folder: Path) -> list[Path]:
    """Without hidden files, and what macOS and an open spreadsheet leave."""
    return [
        path
        for path in sorted(folder.iterdir())
        if not path.name.startswith((".", "~$", "__MACOSX")) and path.name not in LITTER
    ]


def files_under(folder: Path, *suffixes: str) -> Iterator[Path]:
    for path in children(folder):
        if not path.is_dir():
            if not suffixes or path.suffix.lower() in suffixes:
                yield path
        elif not (path.is_symlink() and folder.resolve().is_relative_to(path.resolve())):
            yield from files_under(path, *suffixes)


def by_name(files: Iterable[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for file in files:
        if (first := named.setdefault(name := name_of(file.stem), file)) != file:
            raise same_name(name, first, file)
    return dict(sorted(named.items()))
