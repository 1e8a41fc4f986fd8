"""`meda ner score`."""

import json
import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from meda.commands.output import show
from meda_core import cards

logger = logging.getLogger(__name__)


def score(
    gold: Annotated[Path, Argument(help="The true mentions: a TSV, brat, CoNLL or JSONL.")],
    predictions: Annotated[Path, Argument(help="The predicted ones, in any of those formats.")],
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a page with the spans marked.")
    ] = None,
    texts: Annotated[
        Path | None, Option(metavar="PATH", help="The texts. Default: those with the gold.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the --html file.")] = False,
) -> None:
    """Score predicted mentions. Example: meda ner score gold.tsv predictions.tsv"""
    from training.ner.score_files import score_files
    from training.ner.scores import error_table, type_table

    scores = score_files(gold, predictions, texts_path=texts, page=html, overwrite=overwrite)
    for note in scores["notes"]:
        logger.warning("%s", note)
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        show("\n\n".join(cards.table(*of(scores)) for of in (type_table, error_table)))
    if html:
        logger.info("The page is %s.", html)
