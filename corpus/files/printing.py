"""Files as JSON lines, without a database."""

import json
from collections.abc import Iterable
from contextlib import closing
from typing import BinaryIO

from corpus.files.listing import find_files
from corpus.files.pieces import Entry, Whole
from corpus.files.problems import Problems
from corpus.files.reading import read_pieces
from corpus.files.splitting import pieces_of
from corpus.formats.extracted import Extracted
from corpus.masking import mask_paragraphs
from meda_core.scratch import scratch_folder


def print_files(paths: Iterable[str], output: BinaryIO, text_column: str = "") -> Problems:
    """Write a line for each document, with the paragraphs that an import would store."""
    files, problems = find_files(paths), Problems()
    with scratch_folder() as folder:
        pieces = (piece for file in files for piece in pieces_of(file, folder, text_column))
        with closing(read_pieces(((None, piece) for piece in pieces), _line)) as outcomes:
            for _, piece, outcome in outcomes:
                if outcome.result is None:
                    problems.add(piece.label, outcome.problem)
                else:
                    output.write(outcome.result)
    output.flush()
    return problems


def _line(_: None, piece: Whole | Entry, extracted: Extracted) -> bytes:
    texts = list(mask_paragraphs(extracted.paragraphs))
    line = json.dumps({"path": piece.label, "paragraphs": texts}, ensure_ascii=False)
    # A file name need not be valid Unicode, and JSON spells such a character in the same way.
    return f"{line}\n".encode(errors="backslashreplace")
