"""`meda init`, `meda run` and `meda demo`."""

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


@app.command()
def init() -> None:
    """Write a commented meda.toml and a scrapy.cfg in the current folder."""
    require(not SETTINGS.exists(), f"There is a {SETTINGS} here already. Edit it, or move it away.")
    write_text(SETTINGS, (files("meda") / "template.toml").read_text())
    print(f"Wrote {SETTINGS}. Name your sources in it, then type `meda run`.")
    if not SCRAPY_SETTINGS.exists():
        write_text(SCRAPY_SETTINGS, "[settings]\ndefault = crawler.settings\n")
        print(f"Wrote {SCRAPY_SETTINGS}, so that `scrapy crawl` works here.")


@app.command()
def run(
    settings: Annotated[Path, Argument(help="The settings file.")] = SETTINGS,
    only: Only = None,
    until: Until = None,
    db: DatabaseUrl = None,
) -> None:
    """Run every stage that the settings name, skipping those that are up to date."""
    from meda.pipeline import run_project
    from meda.project import load_project

    for result in run_project(load_project(settings), db, only or (), until):
        print(result, flush=True)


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

    for result in run_demo(out, model, db, only or (), until):
        print(result, flush=True)
