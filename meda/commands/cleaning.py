"""`meda clean`, `meda stats` and `meda dropped`."""

import dataclasses
import json
import logging
from typing import Annotated

from typer import Option, Typer

from corpus.settings.cleaning import CleanSettings
from meda.commands.options import DatabaseUrl, RayAddress, given
from meda.commands.output import show

logger = logging.getLogger(__name__)
app = Typer()


@app.command()
def clean(
    similarity: Annotated[
        float | None, Option(help="The least similarity of near-duplicates. It is remembered.")
    ] = None,
    min_words: Annotated[
        int | None, Option(help="Shorter paragraphs are never duplicates. It is remembered.")
    ] = None,
    language: Annotated[
        str | None,
        Option(metavar="CODE", help="The language to keep: auto, any, da, en… It is remembered."),
    ] = None,
    workers: Annotated[int | None, Option(min=1, help="Processes. Default: one a core.")] = None,
    db: DatabaseUrl = None,
    ray: RayAddress = None,
) -> None:
    """Mark duplicates, other languages, debris and boilerplate. Nothing is deleted."""
    from corpus import cleaning
    from db.database import Database, NoCorpusError
    from meda_core.parallel import on_cluster

    changes = given(CleanSettings, locals())
    # Settings are remembered, so they are worth a new database.
    try:
        create = CleanSettings(**changes) != CleanSettings()
        with on_cluster(ray), Database(db, create=create) as database:
            settings = dataclasses.replace(cleaning.stored_settings(database), **changes)
            print(cleaning.clean(database, settings, workers))
    except NoCorpusError as error:
        print(cleaning.CleanSummary())
        logger.info("%s", error)


@app.command()
def stats(
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
    db: DatabaseUrl = None,
) -> None:
    """Show each source with its date and size, and what was dropped and masked."""
    from corpus.statistics import as_text, reasons_as_text, source_statistics
    from db.database import Database, NoCorpusError

    try:
        with Database(db, create=False) as database, database.read() as connection:
            sources = source_statistics(connection)
        if_empty = f"{database.name} is empty. Add text with `meda crawl` or `meda import`."
    except NoCorpusError as error:
        sources, if_empty = [], str(error)
    if as_json:
        sizes = ("documents", "paragraphs", "tokens")
        total = {size: sum(getattr(source, size) for source in sources) for size in sizes}
        report = {"sources": [dataclasses.asdict(source) for source in sources], "total": total}
        print(json.dumps(report, indent=2, ensure_ascii=False, default=str))
    else:
        print("\n\n".join(filter(None, (as_text(sources), reasons_as_text(sources)))))
    if not sources:
        logger.info("%s", if_empty)
    elif waiting := sum(source.not_cleaned for source in sources):
        logger.info(
            "%s paragraphs are counted but not yet cleaned: run `meda clean`.", f"{waiting:,}"
        )


@app.command()
def dropped(
    reason: Annotated[
        str | None, Option(metavar="NAME", help="Only this reason, as `meda stats` names it.")
    ] = None,
    sources: Annotated[
        list[str] | None, Option("--source", metavar="NAME", help="Only this source. Repeatable.")
    ] = None,
    limit: Annotated[int, Option(min=1, max=10**9, help="The most paragraphs to show.")] = 20,
    as_json: Annotated[bool, Option("--json", help="Print a JSON list.")] = False,
    db: DatabaseUrl = None,
) -> None:
    """Show dropped paragraphs with their reasons, and each duplicate with its survivor."""
    from corpus.dropped import dropped_paragraphs
    from corpus.late_masking import mask_stored
    from db.database import Database

    with Database(db, create=False) as database:
        mask_stored(database)
        with database.read() as connection:
            found = dropped_paragraphs(connection, reason, sources or (), limit + 1)
    if as_json:
        show(json.dumps(list(map(dataclasses.asdict, found[:limit])), indent=2, ensure_ascii=False))
    else:
        for paragraph in found[:limit]:
            show(str(paragraph))
    if len(found) > limit:
        logger.info("There are more. Raise --limit, or give --reason or --source.")
    elif not found:
        logger.info("No such paragraph has been dropped.")
