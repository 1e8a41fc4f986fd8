"""The files under the paths that a user names."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from meda_core.errors import require
from meda_core.files import LITTER


@dataclass(frozen=True, slots=True)
class File:
    path: Path
    label: str
    """What messages call it: its path as the user wrote it, or that of its archive and its own."""
    name: str
    """Its path from the folder that the user named."""
    problem: str = ""
    """Why it cannot be opened, if that is known."""


def find_files(paths: Iterable[str]) -> list[File]:
    files = []
    for given in paths:
        path = Path(given)
        require(given and path.exists(), f"There is no file or folder {given}. Check the spelling.")
        if path.is_dir():
            inside = list(_inside(path, f"{path.resolve().name}/".lstrip("/")))
            require(inside, f"The folder {path} holds no files.")
            files += inside
        else:
            require(path.is_file(), f"{given} is a pipe or a device. Save it as a file first.")
            files.append(File(path, given, path.name))
    return files


def is_litter(parts: Sequence[str]) -> bool:
    """Hidden files, Word's lock files, and what file browsers and macOS's archiver leave."""
    return any(part.startswith((".", "~$")) or part in (*LITTER, "__MACOSX") for part in parts)


def _inside(folder: Path, prefix: str) -> Iterator[File]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield File(folder, str(folder), prefix, f"{folder}: {error.strerror}.")
        return
    for entry in (entry for entry in entries if not is_litter([entry.name])):
        path, name = folder / entry.name, prefix + entry.name
        if entry.is_dir(follow_symlinks=False):
            yield from _inside(path, f"{name}/")
        elif entry.is_symlink() and not path.is_file():
            what = "a folder. Name it on its own to import it" if path.is_dir() else "no file"
            yield File(path, str(path), name, f"{path} is a link to {what}.")
        elif entry.is_file():
            yield File(path, str(path), name)
