"""The main job on real text: crawl 946 leaflets, clean, export, adapt a model and compare it.

Every step is a command as a user types it. Run it again to resume.
"""

import argparse
import bisect
import gzip
import html
import itertools
import json
import random
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.real_data import data_folder, leaflets
from meda.loopback import serve_folder
from training.embed.vectors import words_of

MODEL = "distilbert/distilbert-base-multilingual-cased"
LICENCE = "European Medicines Agency: reproduction allowed if the source is acknowledged"
SECTIONS = "da_leaflet_sections"
PORT = 8946
"""Fixed, because a document's address decides its split."""


def write_site(folder: Path, records: list[dict[str, str]]) -> None:
    """A page a leaflet, with a menu and a footer, and a front page that links to them all."""

    def write(path: Path, title: str, body: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            f'<!doctype html><html lang="da"><meta charset="utf-8"><title>{title}</title>'
            f'<nav><a href="/">Forside</a></nav>{body}<footer>Kilde: EMA</footer></html>'.encode()
        )

    for number, record in enumerate(records):
        lines = "".join(f"<p>{html.escape(line)}</p>" for line in record["text"].splitlines())
        write(folder / f"medicin/{number}.htm", html.escape(record["id"]), f"<main>{lines}</main>")
    links = "".join(
        f'<a href="/medicin/{number}.htm">{number}</a> ' for number in range(len(records))
    )
    write(folder / "index.html", "Forside", f"<nav>{links}</nav>")


def run(folder: Path, *command: object) -> None:
    words = list(map(str, command))
    print("$", *words, flush=True)
    started = time.monotonic()
    subprocess.run([sys.executable, "-m", *words], cwd=folder, check=True)
    print(f"({time.monotonic() - started:.1f} s)\n", flush=True)


def build_corpus(folder: Path, records: list[dict[str, str]]) -> None:
    if not (folder / "shards").exists():
        write_site(folder / "site", records)
        (folder / "scrapy.cfg").write_text("[settings]\ndefault = crawler.settings\n")
        (folder / "meda.toml").write_text(f'[sources.netdoktor]\nlicence = "{LICENCE}"\n')
        with serve_folder(folder / "site", PORT) as address:
            run(folder, "scrapy", "crawl", "netdoktor", "-a", f"base_url={address}")
        run(folder, "meda", "clean")
        run(folder, "meda", "export", "text", "--format", "jsonl")
        run(folder, "meda", "export", "shards", "--format", "shards", "--tokenizer", MODEL)
    run(folder, "meda", "stats")


def write_equal_texts(folder: Path, data: Path, records: list[dict[str, str]]) -> None:
    """`general.txt`, and in `medical.txt` as many words from distinct lines of the leaflets."""
    general = [
        record["text"]
        for path in sorted(data.glob("da_general/*.jsonl.gz"))
        for record in map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
    ]
    medical = list(dict.fromkeys(line for each in records for line in each["text"].splitlines()))
    random.Random(0).shuffle(medical)
    size = sum(len(words_of(line)) for line in general)
    enough = bisect.bisect(
        list(itertools.accumulate(len(words_of(line)) for line in medical)), size
    )
    for name, lines in (("general", general), ("medical", medical[:enough])):
        (folder / f"{name}.txt").write_text("\n".join(lines), encoding="utf-8")


def compare_vectors(folder: Path, data: Path, records: list[dict[str, str]]) -> None:
    write_equal_texts(folder, data, records)
    for name in ("general", "medical"):
        run(folder, "meda", "embed", "train", f"{name}.txt", "--out", f"{name}-vectors")
    models = ("--model", "general-vectors", "--model", "medical-vectors")
    grid = ("--lstm-learning-rate", 1e-3, "--epochs", 5, "--workers", 2)
    run(folder, "meda", "compare", data / SECTIONS, *models, *grid, "--out", "lstms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the corpora and the models")
    parser.add_argument("--until", choices=["export", "pretrain", "compare"], default="compare")
    arguments = parser.parse_args()
    if (data := data_folder()) is None:
        print("Skipped: MEDA_TEST_DATA is not set.")
        return
    out, records = arguments.out, leaflets(data)
    build_corpus(out / "all", records)
    # The classifier's validation and test sentences come from the other leaflets.
    for_training = [record for record in records if record["split"] == "train"]
    build_corpus(out / "train", for_training)
    if not (out / "general").exists():
        general = [data / f"da_general/{name}.jsonl.gz" for name in ("leipzig", "ddt")]
        run(out, "meda", "import", *general, "--source", "general")
        run(out, "meda", "export", "general", "--format", "shards", "--tokenizer", MODEL)
    if arguments.until != "export":
        options = ("--model", MODEL, "--epochs", 1, "--also-validate", "general")
        run(out, "meda", "pretrain", "train/shards", *options, "--out", "adapted")
    if arguments.until == "compare":
        options = ("--model", "adapted", "--learning-rate", 5e-5, "--epochs", 2, "--workers", 2)
        run(out, "meda", "compare", data / SECTIONS, *options, "--out", "transformers")
        compare_vectors(out, data, for_training)


if __name__ == "__main__":
    main()
