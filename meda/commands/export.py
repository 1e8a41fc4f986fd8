"""`meda export`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from corpus.settings.export import EXPORT_PRESETS, ExportSettings, Format
from meda.commands.options import DatabaseUrl, Overwrite, given
from meda_core.presets import preset_values

logger = logging.getLogger(__name__)
_EXPORT = ExportSettings()
app = Typer()


@app.command()
def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder to write.")],
    format: Annotated[
        Format | None,
        Option(case_sensitive=False, help="Default: shards with --tokenizer, else jsonl."),
    ] = None,
    tokenizer: Annotated[
        str | None,
        Option(
            metavar="MODEL", help=f"For shards: the model to adapt. Default: {_EXPORT.tokenizer}."
        ),
    ] = None,
    preset: Annotated[str | None, Option(help="meda-bert: prepare text as the paper did.")] = None,
    row_length: Annotated[
        int | None, Option(help=f"Tokens in a row of a shard. Default: {_EXPORT.row_length}.")
    ] = None,
    validation_share: Annotated[
        float | None, Option(help=f"The share held out. Default: {_EXPORT.validation_share}.")
    ] = None,
    overwrite: Overwrite = False,
    db: DatabaseUrl = None,
) -> None:
    """Clean what is new, then write what was kept. Example: meda export text --format jsonl"""
    from corpus import cleaning
    from corpus.export import folder as exporting
    from db.database import Database

    format = format or (Format.SHARDS if tokenizer else None)
    options = given(ExportSettings, locals())
    settings = ExportSettings(**preset_values(EXPORT_PRESETS, preset) | options)
    with Database(db) as database:
        logger.info("%s", cleaning.clean(database, cleaning.stored_settings(database)))
        print(exporting.export(database, folder, settings, overwrite=overwrite))
