"""Time and memory of each command, on a small input and on ten times as much.

Commands that use the database run on SQLite and, with --postgres, in a scratch database on that
server, whose own memory is not counted. `benchmarks.serving` measures `meda serve`.
"""

import argparse
import os
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from benchmarks.commands import Cost, meda
from benchmarks.growth_inputs import write_inputs, write_model
from benchmarks.real_data import data_folder
from meda.loopback import serve_folder
from meda_core import cards

SMALL_WORDS = 1_000_000
SETTINGS = """
[crawl]
sources = ["pages"]

[sources.pages]
start_urls = ["{site}/"]

[[import]]
paths = ["../books"]
source = "books"

[export]
"""


@dataclass(frozen=True, slots=True)
class Step:
    name: str
    line: str
    """What follows `meda`. It runs in a folder beside the inputs."""
    unit: str = ""
    after: str = ""
    """The step whose result it needs."""
    uses_database: bool = False


def _stored(name: str, line: str, unit: str, after: str) -> Step:
    return Step(name, line, unit, after, uses_database=True)


_SMALL = "--model adapted --epochs 1"
STEPS = (
    Step("help", "--help"),
    Step("init", "init"),
    Step("check", "check pages --settings growth.toml", "pages"),
    Step("extract", "extract ../books", "words"),
    _stored("migrate", "migrate", "", ""),
    _stored("import", "import ../books --source books", "words", "migrate"),
    _stored("import-unchanged", "import ../books --source books", "words", "import"),
    _stored("clean", "clean", "words", "import"),
    _stored("stats", "stats", "words", "clean"),
    _stored("dropped", "dropped", "words", "clean"),
    _stored("search-first", "search blodtryk", "words", "clean"),
    _stored("search", "search og leverkræft", "words", "search-first"),
    _stored("export-jsonl", "export jsonl --format jsonl", "words", "clean"),
    _stored("export-parquet", "export parquet --format parquet", "words", "clean"),
    _stored("export-txt", "export txt --format txt", "words", "clean"),
    _stored("export-shards", "export shards --tokenizer ../../tokenizer", "words", "clean"),
    _stored("crawl", "crawl pages --settings growth.toml", "pages", "migrate"),
    _stored("reextract", "reextract pages --settings growth.toml", "pages", "crawl"),
    _stored("run", "run growth.toml", "words", "clean"),
    _stored("run-unchanged", "run growth.toml", "words", "run"),
    _stored("remove", "remove ../books/part-0.jsonl#1", "words", "search-first"),
    Step(
        "pretrain",
        "pretrain shards --model ../../bert.json --batch-size 8 --max-steps {steps} --out adapted",
        "steps",
        "export-shards",
    ),
    Step("embed-train", "embed train jsonl --epochs 1 --out vectors", "words", "export-jsonl"),
    Step("embed-neighbours", "embed neighbours vectors blodtryk", "words", "embed-train"),
    Step("embed-evaluate", "embed evaluate vectors ../pairs.tsv", "rows", "embed-train"),
    Step(
        "classify-train",
        f"classify train ../labelled.jsonl {_SMALL} --out classifier",
        "rows",
        "pretrain",
    ),
    Step(
        "classify-predict",
        "classify predict classifier ../labelled.jsonl --out labels.jsonl",
        "rows",
        "classify-train",
    ),
    Step("ner-train", f"ner train ../annotated.jsonl {_SMALL} --out tagger", "cases", "pretrain"),
    Step(
        "ner-predict",
        "ner predict tagger ../annotated.jsonl --out mentions.tsv",
        "cases",
        "ner-train",
    ),
    Step("ner-score", "ner score ../annotated.jsonl mentions.tsv", "cases", "ner-predict"),
    Step(
        "compare",
        f"compare ../labelled.jsonl {_SMALL} --seeds 1 --learning-rate 1e-3 --out comparison",
        "rows",
        "pretrain",
    ),
)


def with_needs(chosen: list[Step]) -> list[Step]:
    names = {step.name for step in chosen}
    for step in reversed(STEPS):
        if step.name in names:
            names.add(step.after)
    return [step for step in STEPS if step.name in names]


@contextmanager
def scratch_database(server: str) -> Iterator[str]:
    """A new database on the server, which is dropped afterwards."""
    url, name = sa.make_url(server), f"meda_growth_{uuid.uuid4().hex}"
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg"),
        isolation_level="AUTOCOMMIT",
        poolclass=sa.NullPool,
    )
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def run_steps(
    steps: list[Step], folder: Path, database: str, amounts: dict[str, int]
) -> dict[Step, Cost]:
    folder.mkdir()
    os.environ |= {"MEDA_DB": database, "MEDA_RAY": ""}
    costs = {}
    with serve_folder(folder.parent / "site") as site:
        (folder / "growth.toml").write_text(SETTINGS.format(site=site))
        for step in steps:
            costs[step] = cost = meda(*step.line.format(**amounts).split(), folder=folder)
            print(f"{folder.parent.name:6}{folder.name:11}{step.name:17}{cost}", file=sys.stderr)
    return costs


def _figures(small: Cost, large: Cost) -> list[str]:
    return [
        f"{small.seconds:.2f}",
        f"{large.seconds:.2f}",
        f"{large.seconds / small.seconds:.1f}x",
        f"{small.peak_bytes / 1e6:,.0f}",
        f"{large.peak_bytes / 1e6:,.0f}",
        f"{large.peak_bytes / small.peak_bytes:.1f}x",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL", help="a server that lets you create databases")
    names = [step.name for step in STEPS]
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="NAME")
    parser.add_argument("--scale", type=float, default=1, help="1 is 1M and 10M words; from 0.02")
    parser.add_argument("--seed", type=int, default=7919)
    parser.epilog = f"The names: {', '.join(names)}."
    options = parser.parse_args()
    data = data_folder() or parser.error("Set MEDA_TEST_DATA to the folder of public data.")
    chosen = [step for step in STEPS if step.name in options.only]
    steps, stored = with_needs(chosen), with_needs([s for s in chosen if s.uses_database])
    amounts, costs = {}, {}
    with tempfile.TemporaryDirectory() as name:
        for size, factor in (("small", 1), ("large", 10)):
            folder, words = Path(name, size), round(SMALL_WORDS * options.scale) * factor
            amounts[size] = write_inputs(folder, data, words, options.seed)
            amounts[size]["steps"] = max(round(5 * options.scale), 1) * factor
            if size == "small" and any(step.name == "export-shards" for step in steps):
                write_model(Path(name), folder / "books")
            costs["SQLite", size] = run_steps(
                steps, folder / "SQLite", "sqlite:///meda.db", amounts[size]
            )
            if options.postgres and stored:
                with scratch_database(options.postgres) as url:
                    costs["PostgreSQL", size] = run_steps(
                        stored, folder / "PostgreSQL", url, amounts[size]
                    )
    rows = []
    for step in chosen:
        unit = step.unit and f"{amounts['small'][step.unit]:,} {step.unit}"
        for kind in ("SQLite", "PostgreSQL")[: 2 if options.postgres and step.uses_database else 1]:
            figures = _figures(costs[kind, "small"][step], costs[kind, "large"][step])
            rows.append((step.name, kind * step.uses_database, unit, *figures))
    measures = ("Seconds", "At 10x", "Growth", "Peak MB", "At 10x", "Growth")
    print(cards.table(("Command", "Database", "Small input", *measures), rows))


if __name__ == "__main__":
    main()
