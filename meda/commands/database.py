"""`meda migrate`."""

from typer import Typer

from meda.commands.options import DatabaseUrl

app = Typer()


@app.command()
def migrate(db: DatabaseUrl = None) -> None:
    """Create the database's tables, or bring them up to date."""
    from db.database import Database

    with Database(db) as database:
        print(f"{database.name} is up to date.")
