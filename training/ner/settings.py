"""The settings of a tagger. Free of torch, so the command line can show them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from meda_core.base_models import MULTILINGUAL_BASE
from meda_core.errors import require
from training.ner.rules import RULES
from training.settings import TrainSettings

RESCORING = "rescoring.json"


class Decoding(StrEnum):
    RESCORED = "rescored"
    """As `SPANS`, but each is also weighed by the habits of the training data."""
    SPANS = "spans"
    """Each span that is likely enough as a whole."""
    TAGS = "tags"
    """The likeliest tag of each word."""


THRESHOLDS = {Decoding.RESCORED: 0.3, Decoding.SPANS: 0.4, Decoding.TAGS: 0.0}
"""F1 is highest from a true probability of about half of that F1. A network overstates its own."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Reading:
    """What a trained tagger keeps of its settings, in `config.json`."""

    window: int
    truncate: bool
    decoding: Decoding
    threshold: float
    rules: str | None

    def __post_init__(self) -> None:
        require(self.window >= 16, "window must be 16 or more.")
        require(0 <= self.threshold <= 1, "threshold must be from 0 to 1.")
        require(
            self.rules is None or self.rules in RULES,
            f"There are no rules for '{self.rules}'. Choose from: {', '.join(RULES)}.",
        )


@dataclass(frozen=True, kw_only=True, slots=True)
class NerSettings(TrainSettings):
    model: str = MULTILINGUAL_BASE
    learning_rate: float = 8e-5
    """For the head and the top layer."""
    layer_decay: float = 1.0
    """Each layer has this share of the rate of the one above it."""
    mask_rate: float = 0.0
    """The share of subwords that are hidden in training, so that the model learns from context."""
    freeze_word_embeddings: bool = True
    validation_share: float = 0.1
    """Of the training documents, where the data has no validation set."""
    window: int = 128
    """The most subwords that the model reads at a time."""
    truncate: bool = False
    """Read only the first window of each text."""
    decoding: Decoding = Decoding.RESCORED
    threshold: float | None = None
    """The least confidence of a mention. Default: that of the decoding, in `THRESHOLDS`."""
    rules: str | None = None
    """The language whose post-processing rules apply."""

    def __post_init__(self) -> None:
        TrainSettings.__post_init__(self)
        require(0 < self.validation_share < 1, "validation_share must be between 0 and 1.")
        require(0 < self.layer_decay <= 1, "layer_decay must be above 0 and at most 1.")
        require(0 <= self.mask_rate < 1, "mask_rate must be from 0 to below 1.")
        _ = self.reading  # Which checks its own settings.

    def rate_scale(self, layers_above: int) -> float:
        return self.layer_decay**layers_above

    @property
    def reading(self) -> Reading:
        return Reading(
            window=self.window,
            truncate=self.truncate,
            decoding=self.decoding,
            threshold=THRESHOLDS[self.decoding] if self.threshold is None else self.threshold,
            rules=self.rules,
        )


NER_PRESETS: dict[str, dict[str, Any]] = {
    # Table 2 of the paper. The warm-up and weight decay are those that its library left at 0.
    "distemist-mbert": {
        "model": MULTILINGUAL_BASE,
        "learning_rate": 5e-5,
        "batch_size": 8,
        "epochs": 7,
        "warmup_share": 0.0,
        "weight_decay": 0.0,
        "freeze_word_embeddings": False,
        "validation_share": 0.25,
        "window": 512,
        "truncate": True,
        "decoding": Decoding.TAGS,
        "rules": "es",
    }
}
