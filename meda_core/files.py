"""Outputs that appear whole or not at all."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from meda_core.errors import UserError, require

LITTER = frozenset((".DS_Store", "Thumbs.db", "desktop.ini"))
"""What file browsers leave in any folder that they show."""


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content replaces `path` once it is complete and on disk."""
    partial = _partial(path)
    try:
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """An empty folder that replaces `path` once it is complete, and takes over its permissions."""
    path = path.resolve()
    require(path != Path.cwd(), f"{path} is the current folder. Name a new folder inside it.")
    scratch = _partial(path)
    new, old = scratch / "new", scratch / "old"
    with sole_writer(scratch, path):
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)
        new.mkdir()
        if path.exists():
            shutil.copymode(path, new)
        try:
            yield new
            sync_files(new)
            if path.exists():
                path.rename(old)
            new.rename(path)
        finally:
            if old.exists() and not path.exists():
                old.rename(path)
            shutil.rmtree(scratch)


def discard_leftovers(path: Path) -> None:
    """A command that was killed just after it had replaced a folder has left that one beside it."""
    if (scratch := _partial(path.resolve())).exists():
        with sole_writer(scratch, path):
            shutil.rmtree(scratch)


def sync_files(folder: Path) -> None:
    """Without this, a power cut can leave empty files under their final names."""
    for file in filter(Path.is_file, folder.rglob("*")):
        with file.open("rb") as stream:
            os.fsync(stream.fileno())


@contextmanager
def sole_writer(folder: Path, name: Path) -> Iterator[None]:
    """Create `folder` and keep other meda processes out of it. `name` is used in the error."""
    from filelock import FileLock, Timeout  # Every command loads this module, and few lock.

    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another command is writing to {name}. Wait for it to end.") from None
    with held:
        yield


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as stream:
        stream.write(text.encode())


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def file_checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def value_checksum(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.name}.partial")
