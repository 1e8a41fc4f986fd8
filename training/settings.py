"""The settings of the training jobs. Free of torch, so the command line can show them."""

import dataclasses
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from meda_core.base_models import DANISH_BASE, MEDA_BERT_BASE
from meda_core.errors import require
from training.classify.data_settings import DataSettings
from training.embed.paths import is_vectors


class Precision(StrEnum):
    AUTO = "auto"
    FP32 = "fp32"
    BF16 = "bf16"
    FP16 = "fp16"


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


_EXECUTION = ("device", "precision", "micro_batch_size", "compile", "checkpoint_minutes")


@dataclass(frozen=True, kw_only=True, slots=True)
class TrainSettings:
    model: str = DANISH_BASE
    """A hub name or a folder. A classifier also takes word vectors."""
    epochs: int | None = None
    """Default: chosen by the job."""
    max_steps: int | None = None
    """Train for this many steps, instead of a number of epochs."""
    batch_size: int | None = None
    """Examples in a step, over all processes. Default: chosen by the job."""
    learning_rate: float = 5e-5
    warmup_share: float = 0.06
    """The share of the steps over which the rate rises. It then falls linearly."""
    warmup_epochs: int | None = None
    """Replaces `warmup_share`."""
    betas: tuple[float, float] = (0.9, 0.999)
    epsilon: float = 1e-8
    weight_decay: float = 0.01
    """Not applied to biases and normalisation."""
    max_gradient_norm: float = 1.0
    keep_epochs: tuple[int, ...] = ()
    """After each of these, the model is also saved, as `epoch-N`."""
    seed: int = 42

    # These say how a run is carried out and not what it computes: it may resume under others.
    device: Device = Device.AUTO
    precision: Precision = Precision.AUTO
    micro_batch_size: int | None = None
    """Examples in one pass through the model. Default: what suits the device."""
    compile: bool | None = None
    """Use `torch.compile`. Default: for pretraining on a recent GPU, if the run repays it."""
    checkpoint_minutes: float = 10

    def __post_init__(self) -> None:
        for name in (
            *("epochs", "max_steps", "batch_size", "micro_batch_size"),
            *("learning_rate", "epsilon", "max_gradient_norm"),
        ):
            value = getattr(self, name)
            require(value is None or value > 0, f"{name} must be above 0.")
        for name in ("warmup_epochs", "weight_decay", "checkpoint_minutes"):
            require((getattr(self, name) or 0) >= 0, f"{name} must not be negative.")
        require(0 <= self.seed < 2**63, "seed must be from 0 to 2**63 - 1.")
        require(0 <= self.warmup_share <= 1, "warmup_share must be between 0 and 1.")
        require(all(0 <= beta < 1 for beta in self.betas), "betas must be from 0 to below 1.")

    def rate_scale(self, layers_above: int) -> float:
        """The share of the learning rate for a layer with this many above it."""
        return 1.0

    def recipe(self) -> dict[str, Any]:
        """The settings that decide the result."""
        return {k: v for k, v in dataclasses.asdict(self).items() if k not in _EXECUTION}


@dataclass(frozen=True, kw_only=True, slots=True)
class PretrainSettings(TrainSettings):
    learning_rate: float = 1e-4
    betas: tuple[float, float] = (0.9, 0.98)
    epsilon: float = 1e-6
    mask_rate: float = 0.15
    """The share of ordinary tokens that the model must predict."""
    fresh_weights: bool = False
    """Take only the architecture from `model`. Implied when `model` is a JSON file."""
    also_validate: tuple[str, ...] = ()
    """Other shard exports to measure the loss on, such as general text."""

    def __post_init__(self) -> None:
        TrainSettings.__post_init__(self)
        require(0 < self.mask_rate < 1, "mask_rate must be between 0 and 1.")


@dataclass(frozen=True, kw_only=True, slots=True)
class ClassifySettings(TrainSettings):
    text_column: str = "text"
    label_column: str = "label"
    group: str | None = None
    """The column whose rows stay in one split, such as a patient id, or `none`."""
    freeze_word_embeddings: bool = True
    """A small data set meets few of the words, yet updating them all takes much of each step."""

    @property
    def columns(self) -> DataSettings:
        return DataSettings(
            text_column=self.text_column, label_column=self.label_column, group=self.group
        )


def classify_defaults(model: object) -> dict[str, Any]:
    """Word vectors make it a BiLSTM, which learns too slowly at a transformer's rate."""
    return {"learning_rate": 1e-3} if is_vectors(str(model)) else {}


PRETRAIN_PRESETS: dict[str, dict[str, Any]] = {
    # Table 5 of the paper. Its optimiser and masking are the defaults above.
    "meda-bert": {
        "model": MEDA_BERT_BASE,
        "batch_size": 4032,
        "epochs": 48,
        "warmup_epochs": 1,
        "keep_epochs": (16, 32, 48),
    }
}


def is_bare_config(model: str) -> bool:
    """Whether `model` is only an architecture, without weights or a tokenizer."""
    return Path(model).is_file() or [f.name for f in Path(model).glob("*")] == ["config.json"]
