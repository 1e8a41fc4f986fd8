"""Proof that a file was imported to its end, so that it need not be read again."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

import corpus
import meda_core
from corpus.files.names import KnownFile
from db.tables import recipes
from meda_core.files import file_checksum, value_checksum

_STAGE = "import "


class Receipt(NamedTuple):
    reading: str
    """Stands for the file's bytes, the settings and the code. Empty while it is being stored."""
    documents: int = 0
    """How many were stored. If the database has fewer now, some have been removed since."""
    failed: tuple[int, ...] = ()
    """The ids of the members that could not be read. Only they are tried again."""
    removed: tuple[int, ...] = ()
    """The ids of those that `meda remove` kept out. If one is let in, the file is read again."""


def stored_receipts(connection: sa.Connection) -> dict[str, Receipt]:
    """By `receipt_key`."""
    rows = connection.execute(sa.select(recipes).where(recipes.c.stage.startswith(_STAGE)))
    return {row.stage: Receipt(**json.loads(row.recipe)) for row in rows}


def receipt_key(file: KnownFile) -> str:
    """A digest, so that the name of a file that has been removed does not stay behind."""
    return _STAGE + value_checksum([file.source, file.name])[:32]


def receipt_row(file: KnownFile, receipt: Receipt) -> dict[str, str]:
    return {"stage": receipt_key(file), "recipe": json.dumps(receipt._asdict())}


def reading_of(file: KnownFile, ending: str, text_column: str) -> str:
    return value_checksum([file.checksum, file.licence, ending, text_column, _code_checksum()])[:32]


@cache
def _code_checksum() -> str:
    """Any change to meda may change what a file yields. This way none has to be declared."""
    folders = (Path(package.__path__[0]) for package in (corpus, meda_core))
    modules = (module for folder in folders for module in sorted(folder.rglob("*.py")))
    return value_checksum([meda_core.__version__, *map(file_checksum, modules)])
