"""Classification as a task for the training loop."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from meda_core.spacing import add_spacing
from training.classify.data import LabelledData, Split
from training.models import Model
from training.runtime import Indices, Runtime


@dataclass(frozen=True, slots=True)
class _Encoded:
    windows: list[list[list[int]]]
    """For each text, the model's inputs. There are several if it is too long for one."""
    labels: Indices
    token_counts: Indices


class ClassifyTask:
    """A long text is read in windows of equal size, and its logits are their mean."""

    best_by: str | None = "validation_accuracy"

    def __init__(self, model: Model, data: LabelledData, runtime: Runtime) -> None:
        self.model, self._runtime, self._classes = model, runtime, len(data.classes)
        self._train, self._validation = self._encode(data.train), self._encode(data.validation)
        self.token_counts = self._train.token_counts
        self.label_counts = np.ones_like(self.token_counts)

    def summed_loss(self, examples: Indices, epoch: int) -> torch.Tensor:
        logits = self._logits([self._train.windows[example] for example in examples])
        labels = self._runtime.tensor(self._train.labels[examples])
        return cross_entropy(logits, labels, reduction="sum")

    def validate(self) -> dict[str, float]:
        return {f"validation_{k}": v for k, v in self._score(self._validation).items()}

    def score(self, split: Split) -> dict[str, float]:
        with torch.no_grad(), self._runtime.autocast():
            return self._score(self._encode(split))

    def _score(self, split: _Encoded) -> dict[str, float]:
        runtime = self._runtime
        logits = torch.zeros(len(split.labels), self._classes, device=runtime.device)
        for part in runtime.passes(np.arange(len(split.labels)), split.token_counts):
            logits[runtime.tensor(part)] = self._logits([split.windows[index] for index in part])
        logits = runtime.team.sum(logits).cpu()
        predicted = logits.argmax(dim=1).numpy()
        return {
            "loss": cross_entropy(logits, torch.from_numpy(split.labels)).item(),
            "accuracy": float(np.mean(predicted == split.labels)),
            "macro_f1": macro_f1(split.labels, predicted),
        }

    def _logits(self, texts: Sequence[list[list[int]]]) -> torch.Tensor:
        windows, tensor = [window for text in texts for window in text], self._runtime.tensor
        lengths = np.array([len(window) for window in windows])
        is_token = np.arange(lengths.max()) < lengths[:, None]
        inputs = np.full(is_token.shape, self.model.encoder.pad_id)
        inputs[is_token] = np.concatenate(windows)
        logits = self.model.network(input_ids=tensor(inputs), attention_mask=tensor(is_token))[0]
        counts = np.array([len(text) for text in texts])
        owners = tensor(np.repeat(np.arange(len(texts)), counts))
        sums = logits.new_zeros((len(texts), self._classes), dtype=torch.float32)
        means: torch.Tensor = sums.index_add(0, owners, logits.float()) / tensor(counts[:, None])
        return means

    def _encode(self, split: Split) -> _Encoded:
        encoder, room = self.model.encoder, self.model.max_length - 2
        texts = [add_spacing(text) for text in split.texts] if self.model.spacing else split.texts
        windows = []
        for ids in encoder.encode(texts):
            count = max(math.ceil(len(ids) / room), 1)
            parts = (ids[len(ids) * n // count : len(ids) * (n + 1) // count] for n in range(count))
            windows.append([[encoder.cls_id, *part, encoder.sep_id] for part in parts])
        token_counts = np.array([sum(map(len, text)) for text in windows])
        return _Encoded(windows, np.array(split.labels), token_counts)


def macro_f1(true: Indices, predicted: Indices) -> float:
    """The mean F1 of the classes that occur or are predicted."""
    occurrences = np.bincount(np.concatenate([true, predicted]))
    hits = np.bincount(true[true == predicted], minlength=len(occurrences))
    return float(np.mean(2 * hits[occurrences > 0] / occurrences[occurrences > 0]))
