"""`meda export`."""

import gc
import importlib
import logging
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from corpus.settings.export import NO_LICENCE, ExportSettings, Format
from meda.commands.options import DatabaseUrl, Overwrite, RayAddress, given
from meda.defaults import with_defaults

logger = logging.getLogger(__name__)
YOUNG_OBJECTS = 200_000
"""Between garbage collections. An export makes several for each document, and no cycles."""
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
    sources: Annotated[
        list[str] | None, Option("--source", metavar="NAME", help="Only this source. Repeatable.")
    ] = None,
    licences: Annotated[
        list[str] | None,
        Option(
            "--licence",
            "--license",
            metavar="TEXT",
            help=f"Only text under this licence, or `{NO_LICENCE}`. Repeatable.",
        ),
    ] = None,
    evaluation_sets: Annotated[
        list[str] | None,
        Option(
            "--evaluation-set",
            metavar="PATH",
            help="Leave out paragraphs that overlap this file or folder. Repeatable.",
        ),
    ] = None,
    overwrite: Overwrite = False,
    db: DatabaseUrl = None,
    ray: RayAddress = None,
) -> None:
    """Clean what is new, then write what was kept. Example: meda export text --format jsonl"""
    from corpus import cleaning
    from corpus.export import folder as exporting
    from db.database import Database
    from meda_core.parallel import on_cluster

    gc.set_threshold(YOUNG_OBJECTS)
    options = given(ExportSettings, locals())
    settings = ExportSettings(**with_defaults(ExportSettings, options, preset))
    with Database(db, create=False) as database, on_cluster(ray):
        if settings.format is Format.SHARDS:
            _import_transformers_without_torch()
        logger.info("%s", cleaning.clean(database, cleaning.stored_settings(database)))
        print(exporting.export(database, folder, settings, overwrite=overwrite))


def _import_transformers_without_torch() -> None:
    """A tokenizer has no use for torch, which transformers takes seconds to load if it finds it."""
    if "torch" not in sys.modules:
        sys.modules["torch"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("meda_core.tokenizer")
        finally:
            del sys.modules["torch"]
            gc.freeze()  # There is no garbage among its many objects.
