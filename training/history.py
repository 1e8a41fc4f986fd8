"""A run's measurements: `metrics.jsonl`, TensorBoard logs and the loss plot."""

import json
import time
from collections.abc import Sequence
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter

from meda_core.files import atomic_file, write_text

Record = dict[str, float]
"""One step. It also has the validation scores if they were measured after that step."""


class MetricsLog:
    """Starts from `history`, so the steps that a resumed run repeats appear once."""

    def __init__(self, folder: Path, history: Sequence[Record]) -> None:
        self._path = folder / "metrics.jsonl"
        write_text(self._path, _lines(history))
        self._board = folder / "tensorboard" / f"events.out.tfevents.{time.time_ns()}"
        self._board.parent.mkdir(exist_ok=True)
        first_step = int(history[-1]["step"]) + 1 if history else 0
        restart = SessionLog(status=SessionLog.START)  # Hides what was logged from that step on.
        self._show(Event(file_version="brain.Event:2"), Event(step=first_step, session_log=restart))

    def add(self, records: Sequence[Record]) -> None:
        with self._path.open("a") as stream:
            stream.write(_lines(records))
        self._show(*map(_event, records))

    def _show(self, *events: Event) -> None:
        """Not through `SummaryWriter`, whose thread ends in a traceback when the disk is full."""
        with self._board.open("ab") as stream:
            for event in events:
                event.wall_time = time.time()
                RecordWriter(stream).write(event.SerializeToString())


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


def _event(record: Record) -> Event:
    shown = [name for name in record if name not in ("step", "labels")]
    values = [{"tag": name, "simple_value": record[name]} for name in shown]
    return Event(step=int(record["step"]), summary={"value": values})


def _lines(records: Sequence[Record]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)
