"""Reading pieces in worker processes, where a file can crash or hang a parser on its own."""

import logging
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

from corpus.document import Kind, to_paragraphs
from corpus.files.pieces import Entry, Piece, Problem, Whole
from corpus.formats.extracted import Extracted
from corpus.formats.extraction import MAX_BYTES, extract, seconds_for
from corpus.formats.shortage import shortage
from meda_core.batching import batches
from meda_core.errors import UserError, require
from meda_core.normal_form import normalise
from meda_core.parallel import guarded_map
from meda_core.workers import WorkerLost

logger = logging.getLogger(__name__)

C = TypeVar("C")
R = TypeVar("R")

RESERVED = "Its owner reserves the right to text and data mining. Check that you may use it."
BATCH_BYTES = 2**19
PIECE_BYTES = 500
"""Handling a piece costs about as much as reading this much text."""


@dataclass(frozen=True, slots=True)
class Outcome(Generic[R]):
    result: R | None = None
    problem: str = ""
    notes: tuple[str, ...] = ()


def read_pieces(
    jobs: Iterable[tuple[C, Piece]], finish: Callable[[C, Whole | Entry, Extracted], R]
) -> Generator[tuple[C, Piece, Outcome[R]], None, None]:
    """Each piece, in order, with what `finish` made of it in the worker."""
    work = batches(jobs, BATCH_BYTES, lambda job: _weight(job[1]))
    outcomes = guarded_map(partial(_read, finish), work, _seconds, pack=_with_content)
    for (context, piece), outcome in outcomes:
        if isinstance(piece, Whole):
            piece.discard()
        if isinstance(outcome, WorkerLost):
            what = "took its reader too long" if outcome.timed_out else "crashed its reader"
            remedy = "Check the free memory, split it, or save it in another format."
            outcome = Outcome(problem=f"{piece.label} {what}. {remedy}")
        for note in outcome.notes:
            logger.warning("%s: %s", piece.label, note)
        yield context, piece, outcome


def _weight(piece: Piece) -> int:
    is_converted = piece.label.lower().endswith((".doc", ".rtf", ".odt"))
    return BATCH_BYTES if is_converted else piece.size + PIECE_BYTES


def _seconds(batch: list[tuple[C, Piece]]) -> float:
    # With a margin, so that a reader that keeps time itself gets to say what happened.
    return 1.5 * seconds_for(sum(piece.size for _, piece in batch))


def _with_content(job: tuple[C, Piece]) -> tuple[C, Piece]:
    context, piece = job
    if not isinstance(piece, Whole):
        return job
    try:
        return context, replace(piece, content=_content(piece))
    except UserError as error:
        return context, replace(piece, problem=str(error))


def _read(finish: Callable[[C, Whole | Entry, Extracted], R], job: tuple[C, Piece]) -> Outcome[R]:
    context, piece = job
    if isinstance(piece, Problem):
        return Outcome(problem=piece.message)
    try:
        extracted = _extract(piece)
        notes = (*extracted.notes, RESERVED) if extracted.tdm_reserved else extracted.notes
        return Outcome(finish(context, piece, extracted), notes=notes)
    except UserError as error:
        return Outcome(problem=str(error))
    except MemoryError as error:
        return Outcome(problem=f"{piece.label} {shortage(error)}")


def _extract(piece: Whole | Entry) -> Extracted:
    if isinstance(piece, Entry):
        paragraphs = to_paragraphs([(piece.text, Kind.TEXT)])
        return Extracted(paragraphs=paragraphs, title=normalise(piece.title))
    return extract(_content(piece), piece.label)


def _content(piece: Whole) -> bytes:
    require(not piece.problem, piece.problem)
    require(piece.size <= MAX_BYTES, f"{piece.label} is over {MAX_BYTES >> 20:,} MiB. Split it.")
    try:
        return piece.path.read_bytes() if piece.content is None else piece.content
    except OSError as error:
        raise UserError(f"{piece.label}: {error.strerror}.") from error
