"""The text export: a JSON line a document."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import msgspec

from corpus.export.selection import Excerpt


def write_jsonl(folder: Path, excerpts: Iterable[Excerpt]) -> None:
    """An empty split gets no file, because `datasets` cannot open an empty one."""
    with ExitStack() as stack:
        streams: dict[str, BinaryIO] = {}
        for excerpt in excerpts:
            if excerpt.split not in streams:
                path = folder / f"{excerpt.split}.jsonl"
                streams[excerpt.split] = stack.enter_context(path.open("wb"))
            record = {
                "id": f"{excerpt.id:016x}",
                "source": excerpt.source,
                "url": excerpt.url,
                "title": excerpt.title,
                "licence": excerpt.licence,
                "retrieved_at": f"{excerpt.retrieved_at.isoformat()}Z",
                "text": "\n".join(excerpt.paragraphs),
            }
            streams[excerpt.split].write(msgspec.json.encode(record) + b"\n")
