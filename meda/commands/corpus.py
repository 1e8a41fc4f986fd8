"""`meda import`, `meda clean`, `meda stats` and `meda export`."""

import dataclasses
import json
import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from corpus.settings import EXPORT_PRESETS, CleanSettings, ExportSettings, Format, ImportSettings
from meda.commands.options import DatabaseUrl, Overwrite, given
from meda_core.presets import preset_values

logger = logging.getLogger(__name__)
_EXPORT = ExportSettings()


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


def clean(
    similarity: Annotated[
        float | None, Option(help="The least similarity of near-duplicates. It is remembered.")
    ] = None,
    min_words: Annotated[
        int | None, Option(help="Shorter paragraphs are always kept. It is remembered.")
    ] = None,
    workers: Annotated[int | None, Option(min=1, help="Processes. Default: one a core.")] = None,
    db: DatabaseUrl = None,
) -> None:
    """Mark the duplicates among the new paragraphs. Nothing is deleted."""
    from corpus import cleaning
    from db.database import Database

    with Database(db) as database:
        changes = given(CleanSettings, locals())
        settings = dataclasses.replace(cleaning.stored_settings(database), **changes)
        print(cleaning.clean(database, settings, workers))


def stats(
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
    db: DatabaseUrl = None,
) -> None:
    """Show each source with its date of retrieval and its size."""
    from corpus.statistics import as_text, source_statistics
    from db.database import Database

    with Database(db) as database, database.read() as connection:
        sources = source_statistics(connection)
    if as_json:
        sizes = ("documents", "paragraphs", "tokens")
        total = {size: sum(getattr(source, size) for source in sources) for size in sizes}
        report = {"sources": [dataclasses.asdict(source) for source in sources], "total": total}
        print(json.dumps(report, indent=2, ensure_ascii=False, default=str))
    else:
        print(as_text(sources))
    if not sources:
        logger.info("%s is empty. Add text with `meda crawl` or `meda import`.", database.name)
    elif waiting := sum(source.not_cleaned for source in sources):
        logger.info(
            "%s paragraphs are counted but not yet cleaned: run `meda clean`.", f"{waiting:,}"
        )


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
