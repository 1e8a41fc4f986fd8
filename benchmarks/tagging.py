"""`meda ner` beside `Trainer` and the token-classification pipeline, and its memory in a stream.

Each contender is a process of its own. The documents are from DisTEMIST's training part, and
every trainer reads all of their text once, at about 2,000 tokens a step and in one precision.
"""

import argparse
import gzip
import json
import shutil
import sys
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks.commands import measure, meda
from benchmarks.real_data import data_folder
from benchmarks.stock_classifier import PRECISION
from meda_core import cards
from meda_core.base_models import MULTILINGUAL_BASE
from meda_core.tokenizer import TextEncoder
from training.ner.data import read_annotated, read_mentions
from training.ner.formats.writing import write_mentions
from training.ner.mentions import Document
from training.ner.scores import score
from training.ner.settings import NerSettings

PEER = (sys.executable, "-m", "benchmarks.stock_tagger")


def compare_training(documents: list[Document], folder: Path, model: str) -> str:
    """meda's time includes its two validations, here of one document, and its set-up."""
    (data := folder / "data").mkdir()
    write_mentions(documents[1:], data / "train.jsonl", None, overwrite=False)
    write_mentions(documents[:1], data / "validation.jsonl", None, overwrite=False)
    tokens = sum(map(len, TextEncoder(model).encode([each.text for each in documents[1:]])))
    contenders = {
        "meda": (sys.executable, "-m", "meda", "ner", "train", "--epochs", 1, "--batch-size", 16),
        "Trainer, rows of 512": (*PEER, "train"),
        "Trainer, rows of 128": (*PEER, "train", "--window", 128),
        "Trainer, rows of 128, tuned": (*PEER, "train", "--window", 128, "--tuned"),
    }
    rows, seconds = [], {}
    for who, command in contenders.items():
        cost = measure(*command, data, "--model", model, "--out", folder / who)
        seconds[who] = json.loads((folder / who / "results.json").read_bytes())["seconds"]
        lead = seconds[who] / seconds["meda"]
        rows.append((who, f"{tokens / seconds[who]:,.0f}", f"{lead:.2f}x", cost))
    return cards.table(("Training", "Tokens of text/s", "meda's lead", "Whole command"), rows)


def compare_prediction(documents: list[Document], held_out: int, folder: Path, tagger: Path) -> str:
    write_mentions(documents, texts := folder / "texts.jsonl", None, overwrite=False)
    contenders = {
        "meda": (sys.executable, "-m", "meda", "ner", "predict", tagger),
        "pipeline": (*PEER, "predict", "--model", tagger),
        "pipeline, tuned": (*PEER, "predict", "--model", tagger, "--tuned"),
    }
    rows, costs, gold = [], {}, {each.name: each.mentions for each in documents[:held_out]}
    for who, command in contenders.items():
        costs[who] = measure(*command, texts, "--out", out := folder / f"{who}.tsv")
        lead, f1 = costs[who].seconds / costs["meda"].seconds, score(gold, read_mentions(out))["f1"]
        rows.append((who, costs[who], f"{lead:.2f}x", f"{f1:.3f}"))
    return cards.table(("Prediction", "Whole command", "meda's lead", "Validation F1"), rows)


def stream(cases: Path, folder: Path, tagger: Path) -> str:
    """With one layer of the tagger: the others take time, and no memory that grows."""
    thin = shutil.copytree(tagger, folder / "thin")
    config = json.loads((thin / "config.json").read_bytes()) | {"num_hidden_layers": 1}
    (thin / "config.json").write_text(json.dumps(config))
    rows = []
    for count in (300, 3000):
        with gzip.open(cases) as lines:
            (texts := folder / f"{count}.jsonl").write_bytes(b"".join(islice(lines, count)))
        rows.append((count, meda("ner", "predict", thin, texts, "--out", folder / f"{count}.tsv")))
    return cards.table(("Documents", "One layer of the tagger"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MULTILINGUAL_BASE)
    parser.add_argument("--tagger", type=Path, help="Predict with this fully trained tagger.")
    parser.add_argument("--train-documents", type=int, default=100)
    parser.add_argument("--predict-documents", type=int, default=250)
    options = parser.parse_args()
    if (real := data_folder()) is None:
        print("Skipped: MEDA_TEST_DATA is not set.")
        return
    share = NerSettings().validation_share
    data = read_annotated(real / "distemist/train", validation_share=share)
    with tempfile.TemporaryDirectory() as name:
        folder, tagger = Path(name), options.tagger or Path(name, "meda")
        print(f"{options.model} in {PRECISION}\n")
        if options.train_documents:
            documents = data.train[: options.train_documents + 1]
            print(compare_training(documents, folder, options.model), end="\n\n", flush=True)
        documents = [*data.validation, *data.train][: options.predict_documents]
        print(compare_prediction(documents, len(data.validation), folder, tagger), flush=True)
        print(f"\n{stream(real / 'es_clinical_cases/cases.jsonl.gz', folder, tagger)}")


if __name__ == "__main__":
    main()
