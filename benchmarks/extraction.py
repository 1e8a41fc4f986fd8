"""`meda extract` beside trafilatura on real web pages: time, and F1 against the marked text."""

import argparse
import gzip
import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.commands import Cost, measure, meda
from benchmarks.real_data import data_folder

Results = list[tuple[str, Any]]
"""For each page, the extracted text and what the collection says of it."""


def articles(folder: Path) -> dict[str, Any]:
    marked = json.loads((folder / "ground-truth.json").read_bytes())
    return {f"{name}.html.gz": page["articleBody"] for name, page in marked.items()}


def snippets(folder: Path) -> dict[str, Any]:
    return {page["file"]: page for page in json.loads((folder / "gold.json").read_bytes()).values()}


def score_articles(results: Results) -> tuple[float, float]:
    """Precision and recall of word 4-grams, averaged over the pages."""

    def grams(text: str) -> Counter[tuple[str, ...]]:
        words = re.findall(r"\w+", text)
        return Counter(tuple(words[i : i + 4]) for i in range(max(1, len(words) - 3)) if words)

    pairs = [(grams(text), grams(marked)) for text, marked in results]
    return (
        mean((found & marked).total() / found.total() for found, marked in pairs if found),
        mean((found & marked).total() / marked.total() for found, marked in pairs if marked),
    )


def score_snippets(results: Results) -> tuple[float, float]:
    """Precision and recall over the passages that must and must not be in the text."""
    found: Counter[str] = Counter()
    for text, page in results:
        line = " ".join(text.split())
        for kind in ("with", "without"):
            found[kind] += sum(" ".join(passage.split()) in line for passage in page[kind])
    return found["with"] / found.total(), found["with"] / sum(len(p["with"]) for _, p in results)


COLLECTIONS = {"articles": (articles, score_articles), "snippets": (snippets, score_snippets)}


def run(tool: str, paths: list[Path]) -> Cost:
    if tool == "meda":
        return meda("extract", *paths)
    return measure(sys.executable, "-m", "benchmarks.stock_trafilatura", *paths)


def compare(folder: Path, pages: int | None, repeats: int) -> None:
    read, score = COLLECTIONS[folder.name]
    with tempfile.TemporaryDirectory() as scratch:
        marked = {}
        for number, (name, page) in enumerate(list(read(folder).items())[:pages]):
            path = Path(scratch, f"{number}.html")
            path.write_bytes(gzip.decompress((folder / "html" / name).read_bytes()))
            marked[path] = page
        peer = None
        for tool in ("trafilatura", "meda"):
            costs = [run(tool, list(marked)) for _ in range(repeats)]
            cost = min(costs, key=lambda cost: cost.cpu_seconds)
            peer = peer or cost
            lines = map(json.loads, cost.output.split("\n"))
            texts = {Path(line["path"]): "\n".join(line["paragraphs"]) for line in lines}
            precision, recall = score([(texts.get(path, ""), p) for path, p in marked.items()])
            print(
                f"| {folder.name} ({len(marked)}) | {tool} "
                f"| {cost.cpu_seconds:.2f} ({peer.cpu_seconds / cost.cpu_seconds:.1f}x) "
                f"| {cost.seconds:.2f} ({peer.seconds / cost.seconds:.1f}x) | {precision:.3f} "
                f"| {recall:.3f} | {2 * precision * recall / (precision + recall):.4f} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, help="at most this many of each collection")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run counts")
    options = parser.parse_args()
    if (data := data_folder()) is None:
        sys.exit("Set MEDA_TEST_DATA to the folder that holds web_pages.")
    print("| pages | tool | CPU s | wall s | precision | recall | F1 |\n" + "|---" * 7 + "|")
    for name in COLLECTIONS:
        compare(data / "web_pages" / name, options.pages, options.repeats)


if __name__ == "__main__":
    main()
