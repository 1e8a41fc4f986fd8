"""`meda init`, `meda run` and `meda demo`."""

import signal
import sys
from collections.abc import Iterable
from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from meda.commands.options import DatabaseUrl
from meda_core.errors import require
from meda_core.files import write_text

app = Typer()
SETTINGS = Path("meda.toml")
SCRAPY_SETTINGS = Path("scrapy.cfg")

Only = Annotated[
    list[str] | None,
    Option(metavar="STAGE", help="Run only this stage, such as export or pretrain. Repeatable."),
]
Until = Annotated[str | None, Option(metavar="STAGE", help="Stop after this stage.")]


class Example(StrEnum):
    MEDA_BERT = "meda-bert"
    DISTEMIST_MBERT = "distemist-mbert"


@app.command()
def init(
    example: Annotated[
        Example | None, Option(case_sensitive=False, help="Write this paper's experiment instead.")
    ] = None,
) -> None:
    """Write a commented meda.toml and a scrapy.cfg in the current folder."""
    require(not SETTINGS.exists(), f"There is a {SETTINGS} here already. Edit it, or move it away.")
    source = files("meda") / (f"examples/{example}.toml" if example else "template.toml")
    write_text(SETTINGS, source.read_text("utf-8"))
    advice = "Its first lines say what it needs" if example else "Name your sources in it"
    print(f"Wrote {SETTINGS}. {advice}, then type `meda run`.")
    if not SCRAPY_SETTINGS.exists():
        write_text(SCRAPY_SETTINGS, "[settings]\ndefault = crawler.settings\n")
        print(f"Wrote {SCRAPY_SETTINGS}, so that `scrapy crawl` works here.")


@app.command()
def run(
    settings: Annotated[Path, Argument(help="The settings file.")] = SETTINGS,
    only: Only = None,
    until: Until = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the settings, and show what would run and why.")
    ] = False,
    retrain: Annotated[
        bool, Option("--retrain", help="Also redo training that has taken over an hour.")
    ] = False,
    db: DatabaseUrl = None,
) -> None:
    """Run every stage that the settings name, skipping those that are up to date."""
    from meda.pipeline import RunOptions, run_project
    from meda.project import load_project

    options = RunOptions(
        database_url=db, only=only or (), until=until, dry_run=dry_run, retrain=retrain
    )
    _show(run_project(load_project(settings), options))


@app.command()
def demo(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to work in.")] = Path("meda-demo"),
    model: Annotated[
        str, Option(help="The model to adapt.")
    ] = "distilbert/distilbert-base-multilingual-cased",
    only: Only = None,
    until: Until = None,
    db: Annotated[
        str | None,
        Option(metavar="URL", help="An empty database. Default: one in DIR, and never MEDA_DB."),
    ] = None,
) -> None:
    """Crawl a sample site on this machine, adapt a model to it and fine-tune a classifier."""
    from meda.demo import run_demo
    from meda.pipeline import RunOptions

    _show(run_demo(out, model, RunOptions(database_url=db, only=only or (), until=until)))


def _show(results: Iterable[str]) -> None:
    from meda.stages.product import is_leader

    # Otherwise `kill` would leave an import's unmasked copies of an archive's members behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for result in results:
        if is_leader():
            print(result, flush=True)
