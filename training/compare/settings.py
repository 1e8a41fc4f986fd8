"""The search that `meda compare` makes for each model. Free of torch."""

import dataclasses
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from meda_core.errors import require
from meda_core.presets import preset_values
from training.embed.paths import is_vectors
from training.ner.settings import NER_PRESETS, NerSettings
from training.settings import ClassifySettings, Device, Precision, TrainSettings

FIRST_SEED = 42


class Task(StrEnum):
    CLASSIFY = "classify"
    NER = "ner"


_RATES = {Task.CLASSIFY: (5e-5, 2e-5), Task.NER: (8e-5, 5e-5)}
_ONLY_FOR = {Task.CLASSIFY: ("text_column", "label_column", "group"), Task.NER: ("recipe",)}


@dataclass(frozen=True, kw_only=True, slots=True)
class CompareSettings:
    models: tuple[str, ...] = ()
    """Hub names, model folders and word vectors. `NAME=MODEL` names the row."""
    task: Task | None = None
    """Default: the one that the data is for."""
    learning_rates: tuple[float, ...] = ()
    """For transformers. Default: two that suit the task."""
    lstm_learning_rates: tuple[float, ...] = (1e-3, 3e-3)
    epochs: tuple[int, ...] = ()
    """Each is tried at each rate. Default: as for a single run."""
    seeds: int = 3
    """Runs of each recipe. As many runs of a model are reported: those best on validation."""
    train_rows: int | None = None
    """Train on a sample of this many rows or documents."""
    workers: int | None = None
    """Runs at a time. Default: one a GPU, or else one."""
    recipe: str | None = None
    """A preset of `meda ner train`, for all that the search does not set."""

    # These are passed on to every run, unless they are None.
    text_column: str | None = None
    label_column: str | None = None
    group: str | None = None
    max_steps: int | None = None
    batch_size: int | None = None
    weight_decay: float | None = None
    freeze_word_embeddings: bool | None = None
    device: Device | None = None
    precision: Precision | None = None

    def __post_init__(self) -> None:
        require(self.models, "Name the models to compare, as in --model adapted --model vectors.")
        for name in ("seeds", "train_rows", "workers"):
            value = getattr(self, name)
            require(value is None or value > 0, f"{name} must be above 0.")
        for name in ("learning_rates", "lstm_learning_rates", "epochs"):
            require(all(value > 0 for value in getattr(self, name)), f"{name} must be above 0.")
        require(self.lstm_learning_rates, "Give one or more lstm_learning_rates.")
        self.common()

    def for_task(self, task: Task) -> "CompareSettings":
        """With the task's defaults filled in. What only the other task can use is refused."""
        for other in set(Task) - {task}:
            for name in _ONLY_FOR[other]:
                require(
                    getattr(self, name) is None,
                    f"{name} is a setting of the task {other}, but this is {task}. Leave it out.",
                )
        for model in self.models:
            require(
                task is Task.CLASSIFY or not is_vectors(model.rpartition("=")[2]),
                f"{model} is word vectors, and a tagger needs a transformer. Leave it out.",
            )
        rates = self.learning_rates or _RATES[task]
        return dataclasses.replace(self, task=task, learning_rates=rates)

    def common(self) -> Any:
        """What all runs share: `NerSettings` or `ClassifySettings`."""
        kind = NerSettings if self.task is Task.NER else ClassifySettings
        names = {field.name for field in dataclasses.fields(kind)} - {"epochs"}
        given = {name: v for name in names if (v := getattr(self, name, None)) is not None}
        recipe = preset_values(NER_PRESETS, self.recipe) if kind is NerSettings else {}
        return kind(**recipe | given)

    def grid(self, model: str) -> list[TrainSettings]:
        common = self.common()
        rates = self.lstm_learning_rates if is_vectors(model) else self.learning_rates
        # A number of steps replaces the epochs, so that more of them would repeat the same run.
        epochs = self.epochs[-1:] if self.max_steps else self.epochs
        return [
            dataclasses.replace(common, model=model, learning_rate=rate, epochs=count, seed=seed)
            for count in dict.fromkeys(epochs or [common.epochs])
            for rate in dict.fromkeys(rates)
            for seed in range(FIRST_SEED, FIRST_SEED + self.seeds)
        ]


_PAPER_RATES = (5e-5, 3e-5, 1e-5)
COMPARE_PRESETS: dict[str, dict[str, Any]] = {
    # Section 2.5 of the paper, which uses plain Adam.
    "meda-bert": {
        "learning_rates": _PAPER_RATES,
        "lstm_learning_rates": _PAPER_RATES,
        "seeds": 5,
        "epochs": (10,),
        "weight_decay": 0.0,
        "freeze_word_embeddings": False,
    },
    # The values that the DisTEMIST paper tried.
    "distemist-mbert": {
        "models": (NER_PRESETS["distemist-mbert"]["model"],),
        "task": Task.NER,
        "recipe": "distemist-mbert",
        "learning_rates": (5e-3, 5e-5, 5e-7),
        "epochs": (3, 5, 7),
        "seeds": 1,
    },
}
