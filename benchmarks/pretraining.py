"""`meda pretrain` beside `transformers.Trainer`: one model, data set, dropout and precision.

Needs no download. It uses a GPU if there is one, and real text if `MEDA_TEST_DATA` is set.
Each contender runs as a process of its own, from the same fresh weights.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from transformers import BertConfig

from benchmarks.offline_shards import write_benchmark_shards
from meda_core import cards

VOCABULARIES = {"bert-32k": 31_748, "mbert": 119_547}
"""BERT-base with the vocabulary of the paper's Danish base, and with that of multilingual BERT."""
CURVE_POINTS = 5


def run(command: list[object], out: Path) -> tuple[list[dict[str, float]], float]:
    """The records of the training steps, and the seconds that the whole process took."""
    # With a cache of its own, no contender profits from what another one compiled.
    caches = dict.fromkeys(("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR"), f"{out}-cache")
    started = time.monotonic()
    subprocess.run(
        [sys.executable, "-m", *map(str, command), "--out", str(out)],
        check=True,
        stdout=subprocess.DEVNULL,
        env=os.environ | caches,
    )
    seconds = time.monotonic() - started
    records = map(json.loads, (out / "metrics.jsonl").read_text().splitlines())
    return [record for record in records if record["step"]], seconds


def steady_speed(records: list[dict[str, float]]) -> float:
    """Tokens a second after the first third of the steps, which holds warm-up and compilation."""
    steady = records[len(records) // 3 :]
    return len(steady) / sum(1 / record["tokens_per_second"] for record in steady)


def compare(name: str, folder: Path, steps: int, batch_size: int, trainer_pass: int) -> None:
    shards, config = folder / "shards", folder / "bert.json"
    text = write_benchmark_shards(shards, VOCABULARIES[name], batch_size)
    BertConfig(vocab_size=VOCABULARIES[name]).to_json_file(config)
    common: list[object] = [
        shards,
        "--model",
        config,
        "--max-steps",
        steps,
        "--batch-size",
        batch_size,
    ]
    trainer = ["benchmarks.stock_trainer", *common, "--micro-batch-size", trainer_pass]
    contenders = {"meda": ["meda", "pretrain", *common], "Trainer": trainer}
    if torch.cuda.is_available():
        # As a longer run does by itself.
        contenders["meda"] += ["--compile"]
        contenders["Trainer, compiled"] = [*trainer, "--compile"]
    else:
        contenders["Trainer, eager attention"] = [*trainer, "--attention", "eager"]
    runs = {who: run(line, folder / str(n)) for n, (who, line) in enumerate(contenders.items())}

    hardware = json.loads((folder / "0/results.json").read_bytes())["hardware"]
    ours = steady_speed(runs["meda"][0])
    rows = []
    for who, (records, seconds) in runs.items():
        parts = np.array_split([record["loss"] for record in records], min(CURVE_POINTS, steps))
        speed, curve = steady_speed(records), " ".join(f"{part.mean():.3f}" for part in parts)
        rows.append((who, f"{speed:,.0f}", f"{ours / speed:.2f}x", f"{seconds:.0f}", curve))
    print(f"\n{name} on {hardware}: {steps} steps of {batch_size} rows of {text}\n")
    header = ("", "Tokens/s", "meda's lead", "Whole run (s)", "Mean loss, by part of the run")
    print(cards.table(header, rows), flush=True)


def main() -> None:
    on_gpu = torch.cuda.is_available()
    parser = argparse.ArgumentParser(description=__doc__)
    models = ["bert-32k"] if on_gpu else list(VOCABULARIES)
    parser.add_argument("--models", nargs="+", choices=VOCABULARIES, default=models)
    parser.add_argument("--steps", type=int, default=90 if on_gpu else 6)
    parser.add_argument("--batch-size", type=int, default=256 if on_gpu else 16)
    parser.add_argument(
        "--trainer-pass", type=int, default=64 if on_gpu else 4, help="rows in a pass of Trainer"
    )
    options = parser.parse_args()
    for name in options.models:
        with tempfile.TemporaryDirectory() as folder:
            compare(name, Path(folder), options.steps, options.batch_size, options.trainer_pass)


if __name__ == "__main__":
    main()
