"""`meda crawl`, `meda check` and `meda reextract`."""

from pathlib import Path
from typing import Annotated

import typer

from meda.commands.options import DatabaseUrl

app = typer.Typer()

Names = Annotated[list[str], typer.Argument(metavar="NAME...", help="The sources.")]
BaseUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="Use this mirror instead of the real site.")
]
Urls = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Start from these addresses or titles, one on each line."),
]
SettingsFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The settings. Default: meda.toml, if there is one."),
]


@app.command()
def crawl(
    names: Names,
    database_url: DatabaseUrl = None,
    base_url: BaseUrl = None,
    urls: Urls = None,
    settings: SettingsFile = None,
) -> None:
    """Crawl web sources into the database. A crawl that was stopped goes on where it was.

    On PostgreSQL, a source that another machine is crawling is waited for, and taken over if
    that machine dies.

    The sources are netdoktor, medicin, sundhed, wikipedia, hovedstaden, nordjylland, syddanmark,
    sjaelland, midtjylland, site and those that meda.toml adds.

    Example: meda crawl netdoktor medicin
    """
    from crawler.runner import crawl as run_crawls

    for summary in run_crawls(
        names, database_url=database_url, settings_path=settings, base_url=base_url, urls=urls
    ):
        print(summary)


@app.command()
def check(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The source.")],
    base_url: BaseUrl = None,
    urls: Urls = None,
    settings: SettingsFile = None,
    seconds: Annotated[int, typer.Option(min=1, metavar="N", help="The most time to take.")] = 50,
) -> None:
    """Fetch a few pages of a source and show what would be kept. Nothing is stored.

    Example: meda check sundhed
    """
    from crawler.checking import check as run_check

    for text in run_check(
        name, settings_path=settings, base_url=base_url, urls=urls, seconds=seconds
    ):
        print(text, flush=True)


@app.command()
def reextract(
    names: Names, database_url: DatabaseUrl = None, settings: SettingsFile = None
) -> None:
    """Extract text again from the pages that a crawl stored, without sending a request.

    Example: meda reextract sundhed
    """
    from crawler.config import choose_sources
    from crawler.reextraction import extract_again
    from db.database import Database

    _, sources = choose_sources(names, settings)
    with Database(database_url, create=False) as database:
        for source in sources:
            print(extract_again(database, source))
