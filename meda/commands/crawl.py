"""`meda crawl`."""

from pathlib import Path
from typing import Annotated

import typer

from meda.commands.options import DatabaseUrl

app = typer.Typer()


@app.command()
def crawl(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="The sources to crawl.")],
    database_url: DatabaseUrl = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Crawl this mirror instead of the real site.")
    ] = None,
    urls: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Start from these addresses, one on each line."),
    ] = None,
    settings: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The settings. Default: meda.toml, if there is one."),
    ] = None,
) -> None:
    """Crawl web sources into the database. A crawl that was stopped goes on where it was.

    Example: meda crawl netdoktor
    """
    from crawler.runner import crawl as run_crawls

    for summary in run_crawls(
        names, database_url=database_url, settings_path=settings, base_url=base_url, urls=urls
    ):
        print(summary)
