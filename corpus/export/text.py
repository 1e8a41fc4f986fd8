"""The text exports. An empty split gets no file, because `datasets` cannot open an empty one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import msgspec

from corpus.export.excerpt import Description, Excerpt, batches_of
from corpus.masking import mask_emails_in_address
from corpus.settings.export import ExportSettings, Format
from meda_core.spacing import add_spacing

Records = list[dict[str, str]]
Write = Callable[[Records], object]


def write_text(folder: Path, excerpts: Iterable[Excerpt], settings: ExportSettings) -> None:
    with ExitStack() as stack:
        writers: dict[str, Write] = {}
        for batch in batches_of(excerpts):
            for split in {excerpt.split for excerpt in batch}:
                if split not in writers:
                    path = folder / f"{split}.{settings.format}"
                    writers[split] = stack.enter_context(_WRITERS[settings.format](path))
                writers[split]([_record(e, settings.spacing) for e in batch if e.split == split])


def _record(excerpt: Excerpt, spacing: bool) -> dict[str, str]:
    document, text = excerpt.document, "\n".join(excerpt.paragraphs)
    return document._asdict() | {
        "id": f"{document.id:016x}",
        "url": mask_emails_in_address(document.url),
        "retrieved_at": f"{document.retrieved_at.isoformat()}Z",
        "text": add_spacing(text) if spacing else text,
    }


@contextmanager
def _jsonl(path: Path) -> Iterator[Write]:
    with path.open("wb") as stream:
        yield lambda records: stream.write(msgspec.json.Encoder().encode_lines(records))


@contextmanager
def _txt(path: Path) -> Iterator[Write]:
    def write(records: Records) -> None:
        text = "\n".join(record["text"] + "\n" for record in records)
        stream.write(b"\n" * (stream.tell() > 0) + text.encode())

    with path.open("wb") as stream:
        yield write


@contextmanager
def _parquet(path: Path) -> Iterator[Write]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    schema = pa.schema((name, pa.string()) for name in (*Description._fields, "text"))
    with path.open("wb") as stream, ParquetWriter(stream, schema, compression="zstd") as writer:
        yield lambda records: writer.write_table(pa.Table.from_pylist(records, schema))


_WRITERS: dict[Format, Callable[[Path], AbstractContextManager[Write]]] = {
    Format.JSONL: _jsonl,
    Format.PARQUET: _parquet,
    Format.TXT: _txt,
}
