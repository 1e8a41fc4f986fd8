"""Any amount of Danish text that does not repeat itself, spliced from the public data."""

import gzip
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.real_data import leaflets

WORDS_PER_DOCUMENT = 800
COPIED_SHARE = 0.05
"""Of the paragraphs. Every other copy has a word added, which makes it a near-duplicate."""
COMPOUND_SHARE = 0.3
"""Of the paragraphs. Each gets a new word, so that the vocabulary grows as a real one does."""


def write_corpus(folder: Path, data: Path, words: int, *, files: int = 1, seed: int = 0) -> None:
    """JSONL files of equal size, with `id` and `text`."""
    folder.mkdir(parents=True)
    documents = enumerate(_documents(_paragraphs(_lines(data), random.Random(seed))))
    for part in range(files):
        with (folder / f"part-{part}.jsonl").open("w", encoding="utf-8") as stream:
            for _ in range(max(words // files // WORDS_PER_DOCUMENT, 1)):
                number, text = next(documents)
                print(
                    json.dumps({"id": str(number), "text": text}, ensure_ascii=False), file=stream
                )


def _lines(data: Path) -> list[list[str]]:
    texts = [line for record in leaflets(data) for line in record["text"].splitlines()]
    for name in ("leipzig", "ddt"):
        with gzip.open(data / f"da_general/{name}.jsonl.gz") as records:
            texts += [json.loads(record)["text"] for record in records]
    return [words for text in dict.fromkeys(texts) if len(words := text.split()) >= 4]


def _paragraphs(lines: list[list[str]], draw: random.Random) -> Iterator[list[str]]:
    """Each has the length of a real one, and changes to another line at every sixth word."""
    after: defaultdict[str, list[tuple[list[str], int]]] = defaultdict(list)
    for line in lines:
        for place, word in enumerate(line[:-1], 1):
            after[word].append((line, place))
    stems = [word for word in after if word.isalpha() and word.islower() and len(word) > 3]
    earlier: list[list[str]] = []
    while True:
        if earlier and draw.random() < COPIED_SHARE:
            yield draw.choice(earlier) + [draw.choice(stems)] * draw.randrange(2)
            continue
        length, words = len(draw.choice(lines)), draw.choice(lines)[:4]
        while len(words) < length:
            places = after.get(words[-1])
            line, place = draw.choice(places) if places else (draw.choice(lines), 0)
            words += line[place : place + 6]
        if draw.random() < COMPOUND_SHARE:
            words.insert(draw.randrange(1, len(words)), draw.choice(stems) + draw.choice(stems))
        words[-1] = words[-1].rstrip(",.") + "."
        if len(earlier) < 100_000:
            earlier.append(words)
        yield words


def _documents(paragraphs: Iterator[list[str]]) -> Iterator[str]:
    lines, size = [], 0
    for words in paragraphs:
        lines.append(" ".join(words))
        size += len(words)
        if size >= WORDS_PER_DOCUMENT:
            yield "\n".join(lines)
            lines, size = [], size - WORDS_PER_DOCUMENT
