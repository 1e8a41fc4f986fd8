"""`meda import`, `clean` and `export` beside a datatrove pipeline, on the same text and cores.

For the paper's size: --words 134000000, without --peer-python.
"""

import argparse
import json
import tempfile
from pathlib import Path
from time import perf_counter

from benchmarks.commands import measure, meda
from benchmarks.generated_text import write_corpus
from benchmarks.real_data import data_folder
from corpus.search import search
from db.database import Database
from meda_core.parallel import available_cores

PEER = Path(__file__).with_name("stock_datatrove.py")
SEARCHES = ("og", "warfarin", '"0,5 mg"', "og leverkræft", '"og er at"')


def run_meda(folder: Path, database: str, tokenizer: str | None) -> tuple[float, float]:
    """The seconds, and the CPU seconds, of the three commands."""
    costs = []
    for arguments in (
        ("import", folder / "input", "--source", "benchmark"),
        ("clean",),
        ("export", folder / "text"),
    ):
        costs.append(meda(*arguments, "--db", database))
        print(f"meda {arguments[0]:8}{costs[-1]}  {costs[-1].output}", flush=True)
    seconds = sum(cost.seconds for cost in costs)
    counts = json.loads((folder / "text/manifest.json").read_bytes())["counts"]
    kept = sum(split["paragraphs"] for split in counts.values())
    print(f"{'meda':13}{seconds:7.1f} s in all, {kept:,} paragraphs kept")
    if tokenizer:
        cost = meda("export", folder / "shards", "--tokenizer", tokenizer, "--db", database)
        print(f"meda shards  {cost}  {cost.output}")
    return seconds, sum(cost.cpu_seconds for cost in costs)


def run_searches(database: str) -> None:
    print(f"meda search  {meda('search', 'og', '--db', database)}  The first one builds the index.")
    with Database(database) as opened:
        for query in SEARCHES:
            started = perf_counter()
            hits = search(opened, query)
            print(f"  {query:16}{1000 * (perf_counter() - started):6.0f} ms for {len(hits)} hits")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=10_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--peer-python", help="a Python that has datatrove[io,processing]")
    parser.add_argument("--db", help="an empty database, whose server is not measured")
    parser.add_argument("--tokenizer", help="also export shards for this model")
    parser.add_argument("--search", action="store_true", help="also build the index and search it")
    arguments = parser.parse_args()
    if (data := data_folder()) is None:
        print("Skipped: MEDA_TEST_DATA is not set.")
        return
    with tempfile.TemporaryDirectory() as name:
        folder, cores = Path(name), available_cores()
        database = arguments.db or f"sqlite:///{name}/meda.db"
        # datatrove gives each process whole files.
        write_corpus(folder / "input", data, arguments.words, files=cores, seed=arguments.seed)
        print(f"{arguments.words:,} words on {cores} cores", flush=True)
        seconds, cpu_seconds = run_meda(folder, database, arguments.tokenizer)
        if arguments.search:
            run_searches(database)
        if arguments.peer_python:
            peer = measure(arguments.peer_python, PEER, folder / "input", folder / "peer", cores)
            print(f"{'datatrove':13}{peer}  {peer.output}")
            ratios = f"{peer.seconds / seconds:.1f}x as fast ({peer.cpu_seconds / cpu_seconds:.1f}x"
            print(f"meda is {ratios} by CPU time). The target is 3x.")


if __name__ == "__main__":
    main()
