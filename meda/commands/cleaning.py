"""`meda clean` and `meda stats`."""

import dataclasses
import json
import logging
from typing import Annotated

from typer import Option, Typer

from corpus.settings.cleaning import CleanSettings
from meda.commands.options import DatabaseUrl, given

logger = logging.getLogger(__name__)
app = Typer()


@app.command()
def clean(
    similarity: Annotated[
        float | None, Option(help="The least similarity of near-duplicates. It is remembered.")
    ] = None,
    min_words: Annotated[
        int | None, Option(help="Shorter paragraphs are always kept. It is remembered.")
    ] = None,
    workers: Annotated[int | None, Option(min=1, help="Processes. Default: one a core.")] = None,
    db: DatabaseUrl = None,
) -> None:
    """Mark the duplicates among the new paragraphs. Nothing is deleted."""
    from corpus import cleaning
    from db.database import Database

    with Database(db) as database:
        changes = given(CleanSettings, locals())
        settings = dataclasses.replace(cleaning.stored_settings(database), **changes)
        print(cleaning.clean(database, settings, workers))


@app.command()
def stats(
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
    db: DatabaseUrl = None,
) -> None:
    """Show each source with its date of retrieval and its size."""
    from corpus.statistics import as_text, source_statistics
    from db.database import Database

    with Database(db) as database, database.read() as connection:
        sources = source_statistics(connection)
    if as_json:
        sizes = ("documents", "paragraphs", "tokens")
        total = {size: sum(getattr(source, size) for source in sources) for size in sizes}
        report = {"sources": [dataclasses.asdict(source) for source in sources], "total": total}
        print(json.dumps(report, indent=2, ensure_ascii=False, default=str))
    else:
        print(as_text(sources))
    if not sources:
        logger.info("%s is empty. Add text with `meda crawl` or `meda import`.", database.name)
    elif waiting := sum(source.not_cleaned for source in sources):
        logger.info(
            "%s paragraphs are counted but not yet cleaned: run `meda clean`.", f"{waiting:,}"
        )
