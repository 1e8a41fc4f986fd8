"""The search that `meda compare` makes for each model. Free of torch."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from meda_core.errors import require
from training.embed.paths import is_vectors
from training.settings import ClassifySettings, Device, Precision

FIRST_SEED = 42


@dataclass(frozen=True, kw_only=True, slots=True)
class CompareSettings:
    models: tuple[str, ...] = ()
    """Hub names, model folders and word vectors. `NAME=MODEL` names the row."""
    learning_rates: tuple[float, ...] = (5e-5, 2e-5)
    lstm_learning_rates: tuple[float, ...] = (1e-3, 3e-3)
    seeds: int = 3
    """Runs at each rate. As many runs of a model are reported: those best on validation."""
    train_rows: int | None = None
    """Train on a sample of this many rows."""
    workers: int | None = None
    """Runs at a time. Default: one a GPU, or else one."""

    # These are passed on to every run, unless they are None.
    text_column: str | None = None
    label_column: str | None = None
    group: str | None = None
    epochs: int | None = None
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
        for rates in (self.learning_rates, self.lstm_learning_rates):
            require(rates and min(rates) > 0, "Give one or more learning rates above 0.")
        self.common()

    def common(self) -> ClassifySettings:
        """What all runs share."""
        names = (field.name for field in dataclasses.fields(ClassifySettings))
        values = {name: getattr(self, name, None) for name in names}
        return ClassifySettings(**{k: v for k, v in values.items() if v is not None})

    def grid(self, model: str) -> list[ClassifySettings]:
        rates = self.lstm_learning_rates if is_vectors(model) else self.learning_rates
        return [
            dataclasses.replace(self.common(), model=model, learning_rate=rate, seed=seed)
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
        "epochs": 10,
        "weight_decay": 0.0,
        "freeze_word_embeddings": False,
    }
}
