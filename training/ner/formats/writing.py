"""Writing mentions as they are found."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from meda_core.errors import UserError, require
from meda_core.files import LITTER, atomic_folder
from meda_core.tables.extending import as_utf8, looks_like_formula, output_stream
from training.ner.formats import OutputFormat, brat, distemist, jsonl
from training.ner.mentions import Document

logger = logging.getLogger(__name__)

_BY_SUFFIX = {
    ".tsv": OutputFormat.TSV,
    ".jsonl": OutputFormat.JSONL,
    ".ndjson": OutputFormat.JSONL,
    ".xlsx": OutputFormat.XLSX,
    "": OutputFormat.BRAT,
}


@dataclass(slots=True)
class Written:
    documents: int = 0
    mentions: int = 0

    def counting(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            self.documents += 1
            self.mentions += len(document.mentions)
            yield document


def write_mentions(
    documents: Iterable[Document], out: Path | None, format: OutputFormat | None, *, overwrite: bool
) -> Written:
    """To `out`, whole or not at all, or else to stdout. `out` is checked before any is taken."""
    format, written = checked_format(out, format, overwrite=overwrite), Written()
    counted = written.counting(documents)
    if out and format == OutputFormat.BRAT:
        with atomic_folder(out) as folder:
            for document in counted:
                brat.write(document, folder)
        return written
    with output_stream(out) as stream:
        if out and format == OutputFormat.XLSX:
            from meda_core.tables.workbook_writer import MAX_ROWS, write_workbook

            rows = (
                (*row, mention.confidence)
                for document in counted
                for row, mention in zip(distemist.rows_of(document), document.mentions, strict=True)
            )
            header = (*distemist.HEADER, "confidence")
            write_workbook(stream, header, _at_most(MAX_ROWS - 1, rows), out.parent)
        else:
            lines = map(jsonl.line_of, counted) if format == OutputFormat.JSONL else _tsv(counted)
            stream.writelines(map(as_utf8, lines))
    return written


def checked_format(
    out: Path | None, format: OutputFormat | None, *, overwrite: bool
) -> OutputFormat:
    """The format that `out` gets, if it may be written."""
    format = format or _format_of(out)
    if format in (OutputFormat.BRAT, OutputFormat.XLSX) and not out:
        raise UserError(f"{format} cannot be printed. Add --out.")
    if out and out.exists():
        _check_target(out, format, overwrite)
    return format


def _format_of(out: Path | None) -> OutputFormat:
    if out is None:
        return OutputFormat.TSV
    suffix = out.suffix.lower()
    require(
        suffix in _BY_SUFFIX or out.is_dir(),
        f"{out} names no format. End it in .tsv, .jsonl or .xlsx, or add --format.",
    )
    return _BY_SUFFIX.get(suffix, OutputFormat.BRAT)


def _check_target(out: Path, format: OutputFormat, overwrite: bool) -> None:
    if format != OutputFormat.BRAT:
        require(out.is_file(), f"{out} is not a file. Name one.")
    else:
        require(out.is_dir(), f"{out} is a file, and brat is written to a folder. Name one.")
        held = {path for path in out.iterdir() if path.name not in LITTER}
        if not held:
            return
        # The folder is replaced whole, which must not cost the user anything else.
        require(
            all(
                path.suffix in (".txt", ".ann") and path.with_suffix(".ann") in held
                for path in held
            ),
            f"{out} holds more than brat's .txt and .ann pairs. Name another folder.",
        )
        require(
            all(brat.is_predicted(path) for path in held if path.suffix == ".ann"),
            f"{out} holds annotations that are not meda's predictions. Name another folder.",
        )
    require(overwrite, f"{out} exists. Name another, or add --overwrite.")


def _tsv(documents: Iterable[Document]) -> Iterator[str]:
    yield "\t".join(distemist.HEADER) + "\n"
    formulas = 0
    for document in documents:
        for row in distemist.rows_of(document):
            cells = list(map(str, row))
            formulas += any(map(looks_like_formula, cells))
            yield "\t".join(cells) + "\n"
    if formulas:
        logger.warning(
            "Rows with a cell that a spreadsheet would take for a formula: %d. "
            "The TSV is exact, for programs. For a spreadsheet, write an .xlsx file.",
            formulas,
        )


def _at_most(most: int, rows: Iterable[Sequence[object]]) -> Iterator[Sequence[object]]:
    for number, row in enumerate(rows, 1):
        require(number <= most, f"Excel cannot hold over {most:,} mentions. Write TSV or JSONL.")
        yield row
