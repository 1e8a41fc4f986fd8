"""`manifest.json`: what an export holds. It is all that training knows of the corpus."""

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from meda_core.errors import UserError, require
from meda_core.files import file_checksum, write_json

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
TOKENIZER_FOLDER = "tokenizer"


@dataclass(frozen=True, kw_only=True, slots=True)
class Manifest:
    format_version: int = FORMAT_VERSION
    settings: dict[str, Any]
    corpus_checksum: str
    """Changes whenever a document or a verdict does."""
    licences: dict[str, list[str]]
    """By source. An empty string stands for text with no stated licence."""
    counts: dict[str, dict[str, int]]
    """By split."""
    dropped: dict[str, dict[str, int]] = field(default_factory=dict)
    """Paragraphs by source and reason. Version 1 does not have them."""
    tokenizer_fingerprint: str = ""
    files: dict[str, str]
    """The SHA-256 of every other file, by its path in the export."""

    @property
    def restricted_sources(self) -> list[str]:
        return [source for source, licences in self.licences.items() if "" in licences]

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, dataclasses.asdict(self))

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            fields = json.loads((folder / MANIFEST).read_bytes())
            require(
                fields["format_version"] <= FORMAT_VERSION,
                f"{folder} was exported by a newer meda. Upgrade meda to read it.",
            )
            return cls(**fields)
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError) as error:
            raise UserError(
                f"{folder} is not an export: it has no readable {MANIFEST}. "
                "Make one with `meda export`."
            ) from error


def require_whole(path: Path, checksum: str) -> None:
    """For a file of an export, and what the manifest has for it."""
    require(
        path.is_file() and file_checksum(path) == checksum,
        f"{path} is missing or damaged. Copy or export it again.",
    )
