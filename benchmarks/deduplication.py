"""Near-dedup beside rensa and datasketch, on one core: `python -m benchmarks.deduplication`.

The text is real Danish sentences, joined into paragraphs. Some paragraphs get a variant with
random edits, and some a variant with another number. Each tool is timed from the texts to its
duplicates, in a process of its own, and judged by the exact Jaccard similarity of word 3-grams.
"""

import argparse
import gzip
import json
import multiprocessing
import os
import random
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.real_data import data_folder, leaflets

SIMILARITY = 0.8
EDITED_SHARE, RENUMBERED_SHARE = 0.15, 0.03
_UNITS = "mg g kg µg μg mikrogram gram ml l mmol mol ie procent mm cm"
_SPANS = "minutter time timer døgn dag dage uge uger måned måneder år gang gange enheder tabletter"
_NUMBERS = "to tre fire fem seks syv otte ni ti én ét halv"
_NEGATIONS = "ikke ingen intet aldrig uden hverken ej"
_MARKS = "()[]{}\"'«»“”„‘’!?:;*•·●▪■◦\uf0b7"
PROTECTED = frozenset(f"{_UNITS} {_NUMBERS} {_NEGATIONS}".split())

Pairs = set[tuple[int, int]]
"""A duplicate's index, and that of the earlier text that it is taken to repeat."""


def sentences(data: Path, held_out: bool) -> list[str]:
    """Meda was tuned on the `train` leaflets and the Leipzig sample. The rest is held out."""
    texts = [row["text"] for row in leaflets(data) if (row["split"] != "train") == held_out]
    for name in ("ddt", "europarl") if held_out else ("leipzig",):
        with gzip.open(data / f"da_general/{name}.jsonl.gz") as lines:
            texts += [json.loads(line)["text"] for line in lines]
    found = (" ".join(s.split()) for t in texts for s in re.split(r"(?<=[a-zæøå]\.) |\n", t))
    return sorted({sentence for sentence in found if 5 <= sentence.count(" ") < 30})


def generate(pool: list[str], count: int, seed: int) -> tuple[list[str], Pairs, Pairs]:
    """Distinct texts, the pairs that random edits made, and those that a changed number made."""
    draw = random.Random(seed)
    running = [word for text in draw.sample(pool, min(len(pool), 20_000)) for word in tokens(text)]
    texts: dict[str, int] = {}
    edited: Pairs = set()
    renumbered: Pairs = set()
    while len(texts) < count:
        text = " ".join(draw.sample(pool, draw.choice((2, 2, 3))))
        original, words, kind = texts.setdefault(text, len(texts)), text.split(), draw.random()
        numbers = [place for place, word in enumerate(words) if word.isdecimal()]
        if kind < EDITED_SHARE:
            for _ in range(draw.choice((1, 1, 2))):
                place, (cut, put) = (
                    draw.randrange(len(words)),
                    draw.choice(((1, 1), (1, 0), (0, 1))),
                )
                words[place : place + cut] = draw.sample(running, put)
        elif numbers and kind < EDITED_SHARE + 5 * RENUMBERED_SHARE:
            words[draw.choice(numbers)] += "0"
        if (variant := " ".join(words)) not in texts:
            (edited if kind < EDITED_SHARE else renumbered).add((len(texts), original))
            texts[variant] = len(texts)
    return list(texts), edited, renumbered


def tokens(text: str) -> list[str]:
    """Words without case and the marks around them. A dash before a number is a word."""
    pieces = re.sub(r"(?<!\S)[-–] (?=\S*[\d+<>≤≥%°=])", "− ", text.lower()).split()
    stripped = (piece.lstrip(_MARKS).rstrip(f"{_MARKS}.,-–") for piece in pieces)
    return [word for word in stripped if word]


def jaccard(first: str, second: str) -> float:
    a, b = ({*zip(w, w[1:], w[2:], strict=False)} for w in (tokens(first), tokens(second)))
    return len(a & b) / max(len(a | b), 1)


def facts(text: str) -> list[str]:
    """Its numbers, units and negations, by a plain rule that owes nothing to meda's code."""
    words = tokens(text)
    is_number = [
        bool(re.search(r"[\d+<>≤≥%°=]", word)) or word in _NUMBERS.split() for word in words
    ]
    return [
        word
        for word, own, previous in zip(words, is_number, [False, *is_number], strict=False)
        if own or word.partition("/")[0] in PROTECTED or (previous and word in _SPANS.split())
    ]


def _shingles(texts: list[str]) -> Iterator[list[str]]:
    for text in texts:
        words = text.lower().split()
        yield list(map(" ".join, zip(words, words[1:], words[2:], strict=False)))


def with_meda() -> Callable[[list[str]], Pairs]:
    from corpus.dedup.texts import survivors_of

    def run(texts: list[str]) -> Pairs:
        survivors = enumerate(survivors_of(texts, SIMILARITY).tolist())
        return {(index, survivor) for index, survivor in survivors if index != survivor}

    return run


def with_rensa() -> Callable[[list[str]], Pairs]:
    """Its fastest path. That only flags both texts of a pair, so the score pairs them up."""
    from rensa import RMinHash, RMinHashLSH

    def run(texts: list[str]) -> Pairs:
        matrix = RMinHash.digest_matrix_from_token_sets(_shingles(texts), 128, 1)
        flags = RMinHashLSH(SIMILARITY, 128, 16).query_duplicate_flags_matrix_one_shot(matrix)
        return {(index, -1) for index, flag in enumerate(flags) if flag}

    return run


def with_datasketch() -> Callable[[list[str]], Pairs]:
    from datasketch import MinHash, MinHashLSH

    def run(texts: list[str]) -> Pairs:
        encoded = (list(map(str.encode, own)) for own in _shingles(texts))
        index, pairs = MinHashLSH(SIMILARITY, 128), set()
        for key, sketch in enumerate(MinHash.generator(encoded, num_perm=128)):
            if earlier := index.query(sketch):
                pairs.add((key, min(earlier)))
            else:
                index.insert(key, sketch, check_duplication=False)
        return pairs

    return run


TOOLS = {"meda": with_meda, "rensa": with_rensa, "datasketch": with_datasketch}


def timed(tool: str, texts: list[str]) -> tuple[float, Pairs]:
    run = TOOLS[tool]()
    start = time.process_time()
    pairs = run(texts)
    return time.process_time() - start, pairs


def unguarded(texts: list[str], pairs: Pairs) -> Pairs:
    """The pairs that meda's own guards, which go beyond `facts`, allow to merge."""
    import numpy as np

    from corpus.dedup.comparison import Comparison

    ordered = sorted(pairs)
    comparison = Comparison([texts[index] for pair in ordered for index in pair])
    first = np.arange(len(ordered)) * 2
    allowed = comparison.may_merge(first, first + 1, 0.01)
    return {pair for pair, may in zip(ordered, allowed, strict=True) if may}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--paragraphs", type=int, default=224_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--tuning-text", action="store_true", help="not the held-out text")
    options = parser.parse_args()
    data = data_folder() or parser.error("Set MEDA_TEST_DATA to the folder of public data.")
    os.environ |= dict.fromkeys(("RAYON_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    pool = sentences(data, held_out=not options.tuning_text)
    texts, edited, renumbered = generate(pool, options.paragraphs, options.seed)

    def similar(pairs: Pairs) -> Pairs:
        return {(a, b) for a, b in pairs if jaccard(texts[a], texts[b]) >= SIMILARITY}

    plain = {(a, b) for a, b in similar(edited) if facts(texts[a]) == facts(texts[b])}
    guarded, renumbered = unguarded(texts, plain), similar(renumbered)
    mean = sum(text.count(" ") + 1 for text in texts) / len(texts)
    print(f"{len(texts):,} paragraphs of {mean:.0f} words; {len(plain):,} edited pairs may merge.")
    print("Recall is among pairs with equal numbers, units and negations, and by meda's guards.")
    print("tool        paragraphs/s  meda's lead  precision  recall  by guards  numbers merged")
    seconds = {}
    for tool in options.tools:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            seconds[tool], pairs = process.submit(timed, tool, texts).result()
        # A pair is found when the two do not both survive.
        dropped = {index for index, _ in pairs}
        recall, by_guards = (
            sum(not dropped.isdisjoint(pair) for pair in true) / len(true)
            for true in (plain, guarded)
        )
        if tool == "rensa":
            precision, merged = "-", sum(dropped.issuperset(pair) for pair in renumbered)
        else:
            precision, merged = f"{len(similar(pairs)) / len(pairs):.4f}", len(pairs & renumbered)
        lead = f"{seconds[tool] / seconds['meda']:.1f}x" if "meda" in seconds else "-"
        print(
            f"{tool:<10}  {len(texts) / seconds[tool]:>12,.0f}  {lead:>11}  {precision:>9}  "
            f"{recall:>6.4f}  {by_guards:>9.4f}  {merged / len(renumbered):>14.1%}"
        )


if __name__ == "__main__":
    main()
