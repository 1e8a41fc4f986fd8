"""Reading what a training run wrote."""

import json

from safetensors.torch import load_file


def weights(folder):
    return load_file(folder / "model.safetensors")


def metrics(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def losses(folder):
    return [record["loss"] for record in metrics(folder)[1:]]
