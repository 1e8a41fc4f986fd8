"""The text to train on: the train split of an export, or a single file."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from meda_core.errors import UserError, first_line, require
from meda_core.files import file_checksum, value_checksum
from meda_core.manifest import Manifest, require_whole
from meda_core.records import JSONL_SUFFIXES, TABLE_SUFFIXES, read_table
from meda_core.text_files import read_lines, suffix_of


@dataclass(frozen=True, slots=True)
class TrainingText:
    files: Mapping[Path, str | None]
    """With the checksum that each must have, if a whole export was named."""
    corpus_checksum: str | None
    """The export's. A loose file has none."""
    restricted_sources: list[str]

    def checksum(self) -> str:
        for path, recorded in self.files.items():
            if recorded:
                require_whole(path, recorded)
        return value_checksum([sha or file_checksum(path) for path, sha in self.files.items()])

    def paragraphs(self) -> Iterator[str]:
        for path in self.files:
            for text in _texts(path):
                yield from text.splitlines()


def find_text(path: Path) -> TrainingText:
    require(path.exists(), f"There is no {path}. Name a text export or a text file.")
    if path.is_dir():
        manifest = Manifest.read(path)
        require(
            manifest.settings.get("format") != "shards",
            f"{path} holds a transformer's tokens, not text. Use `meda export --format jsonl`.",
        )
        files = {
            path / n: sha for n, sha in sorted(manifest.files.items()) if n.startswith("train")
        }
        require(files, f"{path} has no train split. Export again with a lower --validation-share.")
        return TrainingText(files, manifest.corpus_checksum, manifest.restricted_sources)
    require(path.is_file(), f"{path} can be read only once. Save the text to a file.")
    with suppress(UserError):
        if path.name in (manifest := Manifest.read(path.parent)).files:
            return TrainingText({path: None}, manifest.corpus_checksum, manifest.restricted_sources)
    return TrainingText({path: None}, None, [path.name])


def _texts(path: Path) -> Iterator[str]:
    suffix = suffix_of(path)
    if suffix == ".parquet":
        yield from _parquet_texts(path)
    elif suffix in TABLE_SUFFIXES:
        for record in read_table(path, ["text"]):
            require(
                suffix not in JSONL_SUFFIXES or "text" in record.fields,
                f'{path}, {record.place}: no "text". Write one {{"text": …}} a line.',
            )
            yield record.text("text")
    else:
        require(
            suffix in ("", ".txt", ".text", ".md"),
            f"{path} is not a .txt, .jsonl, .parquet, .csv, .tsv or .xlsx file. "
            "Read it with `meda import`, and train on an export.",
        )
        yield from read_lines(path)


def _parquet_texts(path: Path) -> Iterator[str]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            require("text" in file.schema_arrow.names, f"{path} has no column 'text'. Name one so.")
            for batch in file.iter_batches(256, columns=["text"]):
                yield from filter(None, batch["text"].cast(pa.large_string()).to_pylist())
    except pa.ArrowException as error:
        raise UserError(f"Cannot read {path}: {first_line(error)} Export it again.") from error
