"""`meda import` and `meda extract`."""

import gc
import signal
import sys
from typing import Annotated

from typer import Argument, Option, Typer

from corpus.settings.importing import ImportSettings
from meda.commands.options import DatabaseUrl, RayAddress

app = Typer()

Paths = Annotated[
    list[str],
    Argument(
        help="PDF, EPUB, Word, HTML, Markdown and text files, data sets (JSONL, CSV, xlsx, "
        "Parquet), ZIP archives and folders."
    ),
]
TextColumn = Annotated[
    str, Option(metavar="NAME", help="Where data sets have their text. Default: text or tekst.")
]


@app.command("import")
def import_(
    paths: Paths,
    source: Annotated[str, Option(metavar="NAME", help="The name to count the text under.")],
    licence: Annotated[str, Option(help="The text's licence. Without one it is restricted.")] = "",
    text_column: TextColumn = "",
    db: DatabaseUrl = None,
    ray: RayAddress = None,
) -> None:
    """Store files. Example: meda import books/ --source books"""
    from corpus.importing import import_files
    from db.database import Database
    from meda_core.parallel import on_cluster

    _tidy_up_when_ended()
    settings = ImportSettings(
        paths=tuple(paths), source=source, licence=licence, text_column=text_column
    )
    with on_cluster(ray), Database(db) as database:
        gc.freeze()  # Or each full collection would go through all that has been loaded.
        summary = import_files(database, settings)
    print(summary)
    summary.require_complete()


@app.command()
def extract(paths: Paths, text_column: TextColumn = "") -> None:
    """Print files' paragraphs as JSON lines. Example: meda extract book.pdf"""
    from corpus.files.printing import print_files

    _tidy_up_when_ended()
    print_files(paths, sys.stdout.buffer, text_column).require_none("read")


def _tidy_up_when_ended() -> None:
    """Otherwise `kill` would leave unmasked copies of an archive's members behind."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
