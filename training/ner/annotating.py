"""`meda ner predict`, from texts to a file of mentions."""

import logging
from collections.abc import Iterator
from pathlib import Path

from meda_core.progress import progress
from training.ner.formats import OutputFormat
from training.ner.formats.texts import read_texts
from training.ner.formats.writing import write_mentions
from training.ner.mentions import Document
from training.ner.predictor import Predictor

logger = logging.getLogger(__name__)


def annotate(
    predictor: Predictor,
    texts: Path,
    out: Path | None,
    format: OutputFormat | None = None,
    *,
    overwrite: bool = False,
) -> None:
    def tagged() -> Iterator[Document]:
        with progress("Texts") as meter:
            for document in predictor.annotate(read_texts(texts)):
                yield document
                meter.advance()

    written = write_mentions(tagged(), out, format, overwrite=overwrite)
    logger.info("Found %s mentions in %s texts.", f"{written.mentions:,}", f"{written.documents:,}")
