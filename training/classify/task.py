"""Classification as a task for the training loop."""

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from training.classify.classifier import Classifier, all_logits
from training.classify.data import LabelledData
from training.classify.scores import score
from training.runtime import Indices, Runtime


class ClassifyTask:
    best_by: str | None = "validation_accuracy"

    def __init__(self, classifier: Classifier, data: LabelledData, runtime: Runtime) -> None:
        self.model, self._data, self._runtime = classifier.model, data, runtime
        self._train = classifier.encode(data.train.texts, runtime)
        self._validation = classifier.encode(data.validation.texts, runtime)
        self._labels = np.array(data.train.labels)
        self.token_counts, self.packed = self._train.token_counts, self._train.packed
        self.label_counts = np.ones_like(self.token_counts)

    def summed_loss(self, examples: Indices, epoch: int) -> torch.Tensor:
        labels = self._runtime.tensor(self._labels[examples])
        return cross_entropy(self._train.logits(examples), labels, reduction="sum")

    def validate(self) -> dict[str, float]:
        classes, labels = self._data.classes, torch.tensor(self._data.validation.labels)
        logits = all_logits(self._validation, len(classes), self._runtime)
        scores = score(labels.numpy(), logits.softmax(dim=1).numpy(), classes)
        return {
            "validation_loss": cross_entropy(logits, labels).item(),
            **{f"validation_{name}": scores[name] for name in ("accuracy", "macro_f1")},
        }
