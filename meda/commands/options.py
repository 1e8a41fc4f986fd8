"""Options that several commands share."""

from typing import Annotated, Any

import typer

DatabaseUrl = Annotated[
    str | None,
    typer.Option(
        "--db", metavar="URL", help="The database. Default: MEDA_DB, else sqlite:///meda.db."
    ),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace what meda wrote to that folder earlier.")
]


def given(**options: Any) -> dict[str, Any]:
    """The options that the user typed. The rest take their defaults from the settings classes."""
    return {name: value for name, value in options.items() if value is not None}
