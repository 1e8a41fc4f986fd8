"""Cutting a user's file into pieces."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from corpus.files.archives import is_archive, unpack
from corpus.files.listing import File
from corpus.files.pieces import Piece, Problem, Whole
from corpus.files.tally import Tally
from corpus.formats.shortage import shortage
from meda_core.errors import UserError, require


def pieces_of(file: File, folder: Path, text_column: str) -> Iterator[Piece]:
    """At least one. `folder` takes what has to be unpacked."""
    is_empty = True
    try:
        require(not file.problem, file.problem)
        for piece in _pieces(file, folder, text_column):
            is_empty = False
            yield piece
        require(not is_empty, f"{file.label} holds no text.")
    except UserError as error:
        yield Problem(label=file.label, message=str(error))
    except (OSError, MemoryError) as error:
        yield Problem(label=file.label, message=f"{file.label} {shortage(error)}")


def _pieces(file: File, folder: Path, text_column: str) -> Iterator[Piece]:
    is_packed = is_archive(file)
    with closing(Tally()) as addresses:
        for inner, share in unpack(file, folder) if is_packed else [(file, 1.0)]:
            if not (_is_data_set(inner.path) or is_archive(inner)):
                yield Whole(
                    label=inner.label,
                    share=share,
                    size=0 if inner.problem else inner.path.stat().st_size,
                    url=inner.name,
                    path=inner.path,
                    is_copy=is_packed,
                    problem=inner.problem,
                )
            elif inner.problem:
                yield Problem(label=inner.label, share=share, message=inner.problem)
            else:
                from corpus.files.data_sets import read_data_set

                yield from read_data_set(inner, share, text_column, folder, addresses)
                if is_packed:
                    inner.path.unlink()


def _is_data_set(path: Path) -> bool:
    if path.suffix in (".html", ".pdf"):  # These need not wait for the readers of tables to load.
        return False
    from meda_core.records import TABLE_SUFFIXES, suffix_of

    return suffix_of(path) in (*TABLE_SUFFIXES, ".parquet")
