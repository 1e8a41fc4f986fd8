"""`meda ner predict`, from texts to a file of mentions."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from meda_core.errors import require
from meda_core.progress import progress
from training.ner.formats import OutputFormat
from training.ner.formats.texts import read_texts
from training.ner.formats.writing import checked_format, write_mentions
from training.ner.mentions import Document

if TYPE_CHECKING:
    from training.ner.predictor import Predictor

logger = logging.getLogger(__name__)


def survey(
    taggers: Sequence[Path],
    texts: Path,
    out: Path | None,
    format: OutputFormat | None,
    *,
    overwrite: bool,
) -> int:
    """Refuses what would fail or cost the user a file, before any work. Counts the texts."""
    if out and out.exists():
        for source in (texts, *taggers):
            require(
                not (source.exists() and (_lies_in(source, out) or _lies_in(out, source))),
                f"--out {out} would replace all or part of {source}, which is read. Name another.",
            )
    checked_format(out, format, overwrite=overwrite)
    return sum(1 for _ in read_texts(texts, warn=False))


def annotate(
    predictor: "Predictor",
    texts: Path,
    out: Path | None,
    format: OutputFormat | None = None,
    *,
    overwrite: bool = False,
    total: int | None = None,
) -> None:
    def tagged() -> Iterator[Document]:
        with progress("Texts", total) as meter:
            for document in predictor.annotate(read_texts(texts)):
                yield document
                meter.advance()

    written = write_mentions(tagged(), out, format, overwrite=overwrite)
    logger.info("Found %s mentions in %s texts.", f"{written.mentions:,}", f"{written.documents:,}")


def _lies_in(inner: Path, outer: Path) -> bool:
    return any(map(outer.samefile, (inner, *inner.resolve().parents)))
