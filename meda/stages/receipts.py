"""What an output was made from. With it, a stage is skipped without loading its libraries."""

import dataclasses
import json
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from meda_core.files import LITTER, file_checksum, value_checksum, write_json

FOLDER = ".receipts"


@dataclass(kw_only=True, slots=True)
class Receipt:
    """One that is lost or unreadable costs only a closer look at the output."""

    sources: dict[str, Any] = field(default_factory=dict)
    """The settings that decide the result, with checksums in place of paths."""
    output: str = ""
    result: str = ""
    checksums: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, output: Path) -> Self:
        try:
            return cls(**json.loads(_place(output).read_bytes()))
        except (OSError, ValueError, TypeError):
            return cls()

    def write(self, output: Path) -> None:
        _place(output).parent.mkdir(exist_ok=True)
        write_json(_place(output), dataclasses.asdict(self))


class Checksums:
    """Of files' contents. Files are read again only if their sizes or times have changed."""

    def __init__(self, known: dict[str, str]) -> None:
        self._known = known
        self.used: dict[str, str] = {}

    def of(
        self, root: Path, files: Iterable[Path], compute: Callable[[], str] | None = None
    ) -> str:
        """Empty for no files. Their places under `root` count, since a folder can name a split."""

        def name(file: Path) -> str:
            return file.name if file == root else os.path.relpath(file, root)

        states = [(file, file.stat()) for file in files if file.is_file()]
        if not states:
            return ""
        stamp = value_checksum(
            [(name(f), s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for f, s in states]
        )
        if stamp not in self._known:
            contents = ((name(file), file_checksum(file)) for file, _ in states)
            self._known[stamp] = compute() if compute else value_checksum(list(contents))
        self.used[stamp] = self._known[stamp]
        return self.used[stamp]


def files_under(path: Path) -> Iterator[Path]:
    """Data may lie in the project's own folder, so what `meda run` keeps there is passed over."""
    yield path
    seen = set()
    for folder, folders, files in os.walk(path, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(
            n for n in folders if n[0] != "." and not Path(folder, n, FOLDER).exists()
        )
        for name in sorted(set(files) - LITTER):
            if not name.startswith((".", "~$", "meda.db", "meda.toml")):
                yield Path(folder, name)


def _place(output: Path) -> Path:
    """Beside the output, since a folder holds only what its job wrote."""
    return output.parent / FOLDER / f"{output.name}.json"
