"""`meda classify` beside `Trainer` with dynamic padding and the pipeline with batching.

Each contender is a process of its own, with one model, data set, batch size and precision.
"""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.commands import measure
from benchmarks.real_data import data_folder
from benchmarks.stock_classifier import BATCH_SIZE, PRECISION, read_rows, write_rows
from meda_core import cards

PEER = "benchmarks.stock_classifier"


def timed(*command: object) -> float:
    return measure(sys.executable, "-m", *command).seconds


def compare_training(data: Path, folder: Path, model: str, epochs: int) -> str:
    common = (data, "--model", model, "--epochs", epochs)
    contenders = {
        "meda": ("meda", "classify", "train", *common, "--batch-size", BATCH_SIZE),
        "Trainer": (PEER, "train", *common),
        "Trainer, tuned": (PEER, "train", *common, "--tuned"),
    }
    seconds = {who: timed(*line, "--out", folder / who) for who, line in contenders.items()}
    rows = []
    for who, taken in seconds.items():
        results = json.loads((folder / who / "results.json").read_bytes())
        accuracy = (results["validation"]["accuracy"] + results["test"]["accuracy"]) / 2
        rows.append((who, f"{taken:.1f}", f"{taken / seconds['meda']:.2f}x", f"{accuracy:.3f}"))
    return cards.table(("Fine-tuning", "Seconds", "meda's lead", "Held-out accuracy"), rows)


def compare_prediction(file: Path, folder: Path) -> str:
    model = folder / "meda"
    contenders = {
        "meda": ("meda", "classify", "predict", model, file),
        "pipeline": (PEER, "predict", file, "--model", model),
        "pipeline, sorted": (PEER, "predict", file, "--model", model, "--tuned"),
    }
    outs = {who: folder / f"{who}.csv" for who in contenders}
    seconds = {who: timed(*line, "--out", outs[who]) for who, line in contenders.items()}
    labels = {who: [row["label"] for row in read_rows(out)] for who, out in outs.items()}
    rows = []
    for who, taken in seconds.items():
        same = sum(map(str.__eq__, labels[who], labels["meda"])) / len(labels[who])
        rows.append((who, f"{taken:.1f}", f"{taken / seconds['meda']:.2f}x", f"{same:.4f}"))
    return cards.table(("Prediction", "Seconds", "meda's lead", "Same label as meda"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert/distilbert-base-multilingual-cased")
    parser.add_argument("--train-rows", type=int, default=5_000)
    parser.add_argument("--predict-rows", type=int, default=10_000)
    parser.add_argument("--epochs", type=int, default=1)
    options = parser.parse_args()
    if (data := data_folder()) is None:
        print("Skipped: MEDA_TEST_DATA is not set.")
        return
    sections = data / "da_leaflet_sections"
    train, validation = (read_rows(sections / f"{split}.csv") for split in ("train", "validation"))
    for rows in (train, validation):
        random.Random(0).shuffle(rows)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data").mkdir()
        # The real test set is left alone: the validation set is halved instead.
        splits = train[: options.train_rows], validation[::2], validation[1::2]
        for split, rows in zip(("train", "validation", "test"), splits, strict=True):
            write_rows(folder / f"data/{split}.csv", rows)
        write_rows(
            folder / "texts.csv", [{"text": r["text"]} for r in train[: options.predict_rows]]
        )
        print(f"{options.model} in {PRECISION}\n")
        print(compare_training(folder / "data", folder, options.model, options.epochs), flush=True)
        print(f"\n{compare_prediction(folder / 'texts.csv', folder)}")


if __name__ == "__main__":
    main()
