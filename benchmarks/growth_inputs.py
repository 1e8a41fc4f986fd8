"""The files that `benchmarks.growth` gives the commands, all made from generated text."""

import html
import json
import random
import re
from pathlib import Path

from benchmarks.generated_text import write_corpus
from corpus.masking import mask


def write_inputs(folder: Path, data: Path, words: int, seed: int) -> dict[str, int]:
    """Returns how much there is of each unit."""
    write_corpus(folder / "books", data, words, files=4, seed=seed)
    write_corpus(folder / "other", data, words // 5, seed=seed + 1)
    with (folder / "other/part-0.jsonl").open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    sentences = list(dict.fromkeys("\n".join(texts).splitlines()))[: words // 1000]
    cases = texts[: max(words // 40_000, 3)]
    _write_site(folder / "site", texts)
    _write_lines(folder / "labelled.jsonl", [_labelled(text) for text in sentences])
    _write_lines(folder / "annotated.jsonl", [_annotated(*case) for case in enumerate(cases)])
    draw, terms = random.Random(seed), re.findall(r"[a-zæøå]{4,}", " ".join(sentences))
    pairs = ("\t".join([*draw.sample(terms, 2), f"{draw.random():.2f}\n"]) for _ in sentences)
    (folder / "pairs.tsv").write_text("".join(pairs), encoding="utf-8")
    return {"words": words, "pages": len(texts), "rows": len(sentences), "cases": len(cases)}


def write_model(folder: Path, books: Path) -> None:
    """A tokenizer and the config of a BERT so small that meda's own work shows beside it."""
    from transformers import BertConfig, BertTokenizer

    with (books / "part-0.jsonl").open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    untrained = BertTokenizer(do_lower_case=False)
    tokenizer = untrained.train_new_from_iterator([texts], 8000, show_progress=False)
    tokenizer.save_pretrained(folder / "tokenizer")
    BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=1,
    ).to_json_file(folder / "bert.json")


def _write_site(folder: Path, texts: list[str]) -> None:
    """Each page links to two more, as in a binary tree."""
    folder.mkdir()
    for number, text in enumerate(texts):
        children = range(2 * number + 1, min(2 * number + 3, len(texts)))
        menu = "".join(f'<a href="side-{child}.html">Side {child}</a>' for child in children)
        # A page with anything to mask would not be stored, and so not be extracted again.
        lines = (line for line in text.splitlines() if mask(line) == line)
        body = "".join(f"<p>{html.escape(line)}</p>" for line in lines)
        page = f"<title>Side {number}</title><nav>{menu}</nav><main>{body}</main>"
        name = f"side-{number}.html" if number else "index.html"
        (folder / name).write_text(f'<!doctype html><meta charset="utf-8">{page}', "utf-8")


def _labelled(text: str) -> dict[str, object]:
    return {"text": text, "label": "komma" if "," in text else "uden"}


def _annotated(number: int, text: str) -> dict[str, object]:
    spans = [[*match.span(), "ORD"] for match in re.finditer(r"\b[a-zæøå]{12,}\b", text)]
    return {"id": f"case-{number}", "text": text, "spans": spans}


def _write_lines(path: Path, records: list[dict[str, object]]) -> None:
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records), encoding="utf-8")
