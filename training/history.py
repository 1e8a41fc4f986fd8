"""A run's measurements: `metrics.jsonl`, TensorBoard logs and the loss plot."""

import json
from collections.abc import Sequence
from pathlib import Path

from meda_core.files import atomic_file, write_text

Record = dict[str, float]
"""One step. It also has the validation scores if they were measured after that step."""


class MetricsLog:
    """Starts from `history`, so the steps that a resumed run repeats appear once."""

    def __init__(self, folder: Path, history: Sequence[Record]) -> None:
        from torch.utils.tensorboard import SummaryWriter

        self._path = folder / "metrics.jsonl"
        write_text(self._path, _lines(history))
        first_step = int(history[-1]["step"]) + 1 if history else 0
        self._board = SummaryWriter(str(folder / "tensorboard"), purge_step=first_step)

    def add(self, records: Sequence[Record]) -> None:
        with self._path.open("a") as stream:
            stream.write(_lines(records))
        for record in records:
            for name, value in record.items():
                if name not in ("step", "labels"):
                    self._board.add_scalar(name, value, int(record["step"]))

    def flush(self) -> None:
        self._board.flush()

    def close(self) -> None:
        self._board.close()


def validations(history: Sequence[Record]) -> list[Record]:
    """Each validation's scores, with `train_loss`: the mean since the validation before it."""
    points, total, labels = [], 0.0, 0.0
    for record in history:
        if "loss" in record:
            total += record["loss"] * record["labels"]
            labels += record["labels"]
        if "validation_loss" in record:
            scores = {k: v for k, v in record.items() if k.startswith("validation_")}
            point = {"step": record["step"], "epoch": record["epoch"]}
            points.append(point | ({"train_loss": total / labels} if labels else {}) | scores)
            total = labels = 0.0
    return points


def plot_losses(path: Path, history: Sequence[Record]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), dpi=150, layout="constrained")
    axes = figure.subplots()
    for name in dict.fromkeys(key for record in history for key in record if "loss" in key):
        steps, losses = zip(*((r["step"], r[name]) for r in history if name in r), strict=True)
        if name == "loss":
            axes.plot(steps, losses, linewidth=0.8, color="grey", label="training")
        else:
            label = name.replace("_loss", "").replace("_", " ").replace("$", r"\$")
            axes.plot(steps, losses, marker="o", markersize=4, label=label)
    axes.set(xlabel="Step", ylabel="Loss")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with atomic_file(path) as stream:
        figure.savefig(stream, format="png")


def _lines(records: Sequence[Record]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)
