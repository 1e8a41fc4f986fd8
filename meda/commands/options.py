"""Options that several commands share."""

import dataclasses
from collections.abc import Mapping
from typing import Annotated, Any

import typer

DatabaseUrl = Annotated[
    str | None,
    typer.Option(
        "--db", metavar="URL", help="The database. Default: MEDA_DB, else sqlite:///meda.db."
    ),
]
RayAddress = Annotated[
    str | None,
    typer.Option(
        "--ray", metavar="ADDRESS", help="Work on the Ray cluster at HOST:PORT. Default: MEDA_RAY."
    ),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace what meda wrote to that folder earlier.")
]


def given(settings: type[Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of `settings` that the user typed. The rest keep the defaults declared there."""
    typed = {field.name: arguments.get(field.name) for field in dataclasses.fields(settings)}
    return {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in typed.items()
        if value is not None
    }
