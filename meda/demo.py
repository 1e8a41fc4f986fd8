"""`meda demo`: the whole job on a sample site that is served on loopback."""

import json
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

from corpus.statistics import source_statistics
from db.database import Database
from meda.loopback import serve_folder
from meda.pipeline import run_project
from meda.project import Project, load_project
from meda_core.errors import require
from meda_core.files import write_text
from meda_core.tokenizer import TextEncoder

SAMPLE = Path(__file__).parent / "sample"
LICENCE = "MIT (model-written sample text)"


def run_demo(
    out: Path, model: str, database_url: str | None, only: Sequence[str], until: str | None
) -> Iterator[str]:
    """Yields the results. In the folder of an earlier demo, it goes on from there."""
    TextEncoder(model)  # A misspelt name must not be written into the settings.
    template = (SAMPLE / "meda.toml").read_text()
    settings = out / "meda.toml"
    model = str(Path(model).resolve()) if Path(model).exists() else model
    # The demo has its own database, whatever MEDA_DB says.
    if database_url:
        with Database(database_url) as database, database.read() as connection:
            require(
                all(each.licences == [LICENCE] for each in source_statistics(connection)),
                f"{database.name} holds a corpus. Give the demo an empty database.",
            )
    database_url = database_url or f"sqlite:///{out / 'meda.db'}"
    with serve_folder(SAMPLE / "site", _earlier_port(settings, template, model)) as address:
        if not settings.exists():
            out.mkdir(parents=True, exist_ok=True)
            values = {
                "address": json.dumps(address),
                "model": json.dumps(model, ensure_ascii=False),
            }
            write_text(settings, Template(template).substitute(values))
        if not (out / "sentences").exists():
            shutil.copytree(SAMPLE / "sentences", out / "sentences")
        project = load_project(settings)
        yield from run_project(project, database_url, only, until)
    yield _next_steps(project, database_url)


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
    earlier = load_project(settings)
    require(
        earlier.sources and earlier.pretrain and earlier.pretrain.model == model,
        f"{out} holds a demo with other settings. Name a new folder with --out.",
    )
    return urlsplit(earlier.sources[0].base_url or "").port or 0


def _next_steps(project: Project, database_url: str) -> str:
    return f"""
The sample is tiny and model-written, so these figures show only that each stage works.

Next, look at the corpus and at the model's card:
  meda stats --db {shlex.quote(database_url)}
  cat {shlex.quote(str(project.adapted / "README.md"))}
Then start your own project in an empty folder:
  meda init    # and name your sources in meda.toml
  meda run"""
