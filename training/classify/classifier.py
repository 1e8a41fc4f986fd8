"""What training and prediction need of a classifier, whatever its architecture."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch

from training.models import Trainable
from training.runtime import Indices, Runtime


class Inputs(Protocol):
    """Texts that are ready for one classifier."""

    token_counts: Indices
    packed: bool

    def logits(self, examples: Indices) -> torch.Tensor:
        """A row in fp32 for each of these texts."""


class Classifier(Protocol):
    @property
    def model(self) -> Trainable: ...

    @property
    def classes(self) -> list[str]: ...

    def encode(self, texts: Sequence[str], runtime: Runtime) -> Inputs: ...


def all_logits(inputs: Inputs, classes: int, runtime: Runtime) -> torch.Tensor:
    """For every text, on the CPU. Passes hold texts of like length, which need little padding."""
    count = len(inputs.token_counts)
    logits = torch.zeros(count, classes, device=runtime.device)
    with torch.no_grad(), runtime.autocast():
        for part in runtime.passes(np.arange(count), inputs.token_counts, packed=inputs.packed):
            logits[runtime.tensor(part)] = inputs.logits(part)
    return runtime.team.sum(logits).cpu()


def padded(rows: Sequence[Sequence[int]], filler: int) -> tuple[Indices, Indices]:
    """The rows as one array, and their lengths."""
    lengths = np.array([len(row) for row in rows])
    array = np.full((len(rows), lengths.max()), filler)
    array[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(rows)
    return array, lengths
