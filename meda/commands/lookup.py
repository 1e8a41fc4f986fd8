"""`meda search` and `meda remove`."""

import dataclasses
import json
import logging
from typing import Annotated

from typer import Argument, Option, Typer

from meda.commands.options import DatabaseUrl
from meda.commands.output import show
from meda_core.errors import require

logger = logging.getLogger(__name__)
app = Typer()


@app.command()
def search(
    words: Annotated[
        list[str], Argument(metavar="WORDS", help="Whole words, and phrases in quotation marks.")
    ],
    sources: Annotated[
        list[str] | None, Option("--source", metavar="NAME", help="Only this source. Repeatable.")
    ] = None,
    limit: Annotated[int, Option(min=1, max=10**9, help="The most paragraphs to show.")] = 20,
    dropped: Annotated[
        bool, Option("--dropped", help="Also duplicates and other dropped paragraphs.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print a JSON list.")] = False,
    db: DatabaseUrl = None,
) -> None:
    """Show the paragraphs that hold all the words. Example: meda search warfarin '"0,5 mg"'"""
    from corpus import search as searching
    from db.database import Database
    from db.tables import Verdict

    with Database(db, create=False) as database:
        hits = searching.search(
            database, " ".join(words), sources=sources or (), limit=limit + 1, dropped=dropped
        )
    if as_json:
        show(json.dumps(list(map(dataclasses.asdict, hits[:limit])), indent=2, ensure_ascii=False))
    else:
        for hit in hits[:limit]:
            verdict = f"  [{hit.verdict}]" * (hit.verdict != Verdict.KEPT)
            show(f"{hit.source}  {hit.url}{verdict}\n  {hit.text}")
    if len(hits) > limit:
        logger.info("There are more. Raise --limit, or add a word.")
    elif not hits:
        logger.info(
            "Nothing was found.%s", " --dropped also searches dropped text." * (not dropped)
        )


@app.command()
def remove(
    targets: Annotated[
        list[str] | None,
        Argument(metavar="[URL_OR_PATH]...", help="Pages, files, folders or archives."),
    ] = None,
    sources: Annotated[
        list[str] | None,
        Option("--source", metavar="NAME", help="Alone: remove all of it. Else: look only in it."),
    ] = None,
    allow: Annotated[
        bool, Option("--allow", help="Let what was removed be crawled or imported again.")
    ] = False,
    db: DatabaseUrl = None,
) -> None:
    """Delete text for good, and list the exports that held it. Example: meda remove noter.pdf"""
    from corpus import cleaning, removal
    from db.database import Database
    from db.scrubbing import scrub

    require(targets or any(sources or ()), "Name what to remove: URL_OR_PATH, or --source NAME.")
    require(len(sources or ()) < 2, "Give one --source at a time.")
    source = sources[0] if sources else None
    with Database(db, create=False) as database:
        if allow:
            removal.allow(database, targets or (), source)
            unless = ", unless its source is removed" if targets else ""
            print(f"It can be crawled or imported again{unless}.")
            return
        removed = removal.remove(database, targets or (), source)
        show(str(removed))
        logger.info("Rewriting the database's files. If that is cut short, run this again.")
        print(scrub(database, removal.TABLES_WITH_TEXT))
        if removed.orphans:
            logger.info("%s", cleaning.clean(database, cleaning.stored_settings(database)))
