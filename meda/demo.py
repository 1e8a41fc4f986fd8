"""`meda demo`: the whole job on a sample site that is served on loopback."""

import dataclasses
import json
import shlex
import shutil
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

from meda.extras import require_train_extra
from meda.loopback import serve_folder
from meda.pipeline import SAMPLE_LICENCE, RunOptions, run_project
from meda.project import load_project
from meda.stages.product import Input
from meda.stages.stage import CORPUS_KINDS, KINDS
from meda_core.errors import require
from meda_core.files import write_text
from meda_core.settings import read_settings

SAMPLE = Path(__file__).parent / "sample"


def run_demo(out: Path, model: str, options: RunOptions) -> Iterator[str]:
    """Yields the results. In the folder of an earlier demo, it goes on from there."""
    template = (SAMPLE / "meda.toml").read_text()
    settings = out / "meda.toml"
    model = str(Path(model).resolve()) if Path(model).exists() else model
    port = _earlier_port(settings, template, model)
    is_whole = not (options.only or options.until)
    if is_whole and not port:
        require_train_extra()
        Input(model, model).encoder()  # A misspelt name must not be written into the settings.
    needs_corpus = not (port and options.only and {*options.only} <= {*KINDS} - {*CORPUS_KINDS})
    if needs_corpus and options.database_url:
        port = _port_in_database(options.database_url, port)
    # Whatever MEDA_DB says, since that may be the user's own corpus.
    database_url = options.database_url or f"sqlite:///{out / 'meda.db'}"
    with serve_folder(SAMPLE / "site", port) if needs_corpus else nullcontext() as address:
        if not settings.exists():
            out.mkdir(parents=True, exist_ok=True)
            values = {"address": address, "model": model, "licence": SAMPLE_LICENCE}
            quoted = {name: json.dumps(v, ensure_ascii=False) for name, v in values.items()}
            write_text(settings, Template(template).substitute(quoted))
        if not (out / "sentences").exists():
            shutil.copytree(SAMPLE / "sentences", out / "sentences")
        own = dataclasses.replace(options, database_url=database_url)
        yield from run_project(load_project(settings), own)
    if is_whole:
        # An address that the user gave may hold a password.
        yield _next_steps(out, "URL" if options.database_url else database_url)


def _earlier_port(settings: Path, template: str, model: str) -> int:
    """The site must keep its address, or its pages would be new documents. 0 for a new demo."""
    out = settings.parent
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return 0
    heading = template.splitlines()[0].encode()
    require(
        settings.is_file() and settings.read_bytes().startswith(heading),
        f"{out} holds files that are not from the demo. Name a new folder with --out.",
    )
    earlier, port = read_settings(settings), None
    with suppress(KeyError, TypeError, ValueError):
        if earlier["pretrain"]["model"] == model:
            port = urlsplit(earlier["sources"]["netdoktor"]["base_url"]).port
    require(port, f"{out} holds a demo with other settings. Name a new folder with --out.")
    return port or 0


def _port_in_database(database_url: str, port: int) -> int:
    """That of an earlier demo's pages, else `port`. A database with other text is refused."""
    import sqlalchemy as sa

    from db.database import Database
    from db.tables import documents

    with Database(database_url) as database, database.read() as connection:
        others = sa.exists().where(documents.c.licence != SAMPLE_LICENCE)
        has_others = connection.scalar(sa.select(others))
        url = connection.scalar(sa.select(documents.c.url).limit(1))
    stored = port if has_others or not url else urlsplit(url).port or 0
    require(
        not has_others and port in (0, stored),
        f"{database.name} holds other text. Give the demo an empty database.",
    )
    return stored


def _next_steps(out: Path, database_url: str) -> str:
    return f"""\
The sample is tiny and model-written, so these figures show only that each stage works.

Next, look at the corpus and at the model's card:
  meda serve --db {shlex.quote(database_url)} --folder {shlex.quote(str(out))}
  cat {shlex.quote(str(out / "adapted/README.md"))}
Then start your own project in an empty folder:
  meda init    # and name your sources in meda.toml
  meda run"""
