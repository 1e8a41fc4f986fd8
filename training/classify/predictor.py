"""Labels for new texts, from a finished classifier's folder."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from meda_core.batching import batches
from meda_core.errors import require
from meda_core.normal_form import normalise
from training.classify import lstm
from training.classify.classifier import Classifier, all_logits
from training.classify.transformer import TransformerClassifier
from training.prediction import architecture_of, checked_texts
from training.runtime import solo_runtime
from training.settings import Device, Precision

CHARACTERS_SORTED_TOGETHER = 2_000_000


@dataclass(frozen=True, slots=True)
class Prediction:
    label: str
    """Empty for a blank text, whose probability is not a number."""
    probability: float
    probabilities: dict[str, float]
    """Of every class."""


class Predictor:
    def __init__(self, folder: Path, device: Device, precision: Precision) -> None:
        self._runtime = solo_runtime(device, precision)
        self._classifier = _load(folder)
        self._runtime.freeze(self._classifier.model.network)
        self.classes = self._classifier.classes

    def predict(self, texts: Iterable[str]) -> list[Prediction]:
        """One for each text, in order. Texts are prepared as in training, and none is cut."""
        return self.predict_normalised(map(normalise, checked_texts(texts)))

    def predict_normalised(self, texts: Iterable[str]) -> list[Prediction]:
        predictions = []
        for batch in batches(texts, CHARACTERS_SORTED_TOGETHER, lambda text: len(text) + 20):
            distinct = [text for text in dict.fromkeys(batch) if text]
            inputs = self._classifier.encode(distinct, self._runtime)
            rows = all_logits(inputs, len(self.classes), self._runtime).softmax(dim=1).tolist()
            found = dict(zip(distinct, rows, strict=True))
            predictions += [self._prediction(found.get(text)) for text in batch]
        return predictions

    def _prediction(self, row: list[float] | None) -> Prediction:
        if row is None:
            return Prediction("", math.nan, {})
        best = row.index(max(row))
        return Prediction(self.classes[best], row[best], dict(zip(self.classes, row, strict=True)))


def _load(folder: Path) -> Classifier:
    architecture = architecture_of(folder)
    if architecture == lstm.ARCHITECTURE:
        return lstm.LstmClassifier.load(folder)
    require(
        architecture.endswith("ForSequenceClassification"),
        f"{folder} holds a model that is not a classifier. Train one with `meda classify train`.",
    )
    return TransformerClassifier.load(folder)
