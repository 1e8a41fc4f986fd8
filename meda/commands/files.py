"""`meda import` and `meda extract`."""

from typing import Annotated

from typer import Argument, Option, Typer

from corpus.settings.importing import ImportSettings
from meda.commands.options import DatabaseUrl

app = Typer()


@app.command("import")
def import_(
    paths: Annotated[list[str], Argument(help="Text and JSONL files, gzipped or not, or folders.")],
    source: Annotated[str, Option(metavar="NAME", help="The name to count the text under.")],
    licence: Annotated[str, Option(help="The text's licence. Without one it is restricted.")] = "",
    db: DatabaseUrl = None,
) -> None:
    """Store files. Example: meda import books/ --source books"""
    from corpus.importing import import_files
    from db.database import Database

    settings = ImportSettings(paths=tuple(paths), source=source, licence=licence)
    with Database(db) as database:
        summary = import_files(database, settings)
    print(summary)
    summary.require_complete()
