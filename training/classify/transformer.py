"""A transformer with a layer on `[CLS]`."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch.utils.checkpoint import checkpoint
from transformers import AutoModelForSequenceClassification

from meda_core.batching import batches
from meda_core.spacing import add_spacing
from meda_core.tokenizer import TextEncoder
from training.models import Model, load_model
from training.runtime import Indices, Runtime
from training.settings import ClassifySettings
from training.unpadded import Forward


class TransformerClassifier:
    def __init__(self, name: str, *, seed: int = 0, **config: Any) -> None:
        self.model = load_model(
            AutoModelForSequenceClassification,
            name,
            TextEncoder(name),
            seed=seed,
            fresh=False,
            **config,
        )
        names = self.model.network.config.id2label or {}
        self.classes = [name for _, name in sorted(names.items())]
        self._forward = Forward(self.model, pooled=True)

    @classmethod
    def new(cls, settings: ClassifySettings, classes: Sequence[str]) -> Self:
        classifier = cls(
            settings.model,
            seed=settings.seed,
            id2label=dict(enumerate(classes)),
            label2id={name: number for number, name in enumerate(classes)},
            problem_type="single_label_classification",
        )
        embeddings = classifier.model.network.get_input_embeddings()
        embeddings.requires_grad_(not settings.freeze_word_embeddings)
        return classifier

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(str(folder))

    def encode(self, texts: Sequence[str], runtime: Runtime) -> "_Windows":
        return _Windows(self.model, self._forward, texts, runtime)


class _Windows:
    """A long text is read in windows of equal size, and its logits are their mean."""

    def __init__(
        self, model: Model, forward: Forward, texts: Sequence[str], runtime: Runtime
    ) -> None:
        self._forward, self._runtime, self.packed = forward, runtime, forward.packs
        encoder, room = model.encoder, model.max_length - 2
        self._windows = []
        for ids in encoder.encode(list(map(add_spacing, texts)) if model.spacing else texts):
            count = max(math.ceil(len(ids) / room), 1)
            parts = (ids[len(ids) * n // count : len(ids) * (n + 1) // count] for n in range(count))
            self._windows.append([[encoder.cls_id, *part, encoder.sep_id] for part in parts])
        self.token_counts = np.array([sum(map(len, text)) for text in self._windows], np.int64)

    def logits(self, examples: Indices) -> torch.Tensor:
        runtime, tensor = self._runtime, self._runtime.tensor
        texts = [self._windows[example] for example in examples]
        windows = [window for text in texts for window in text]
        if self.token_counts[examples].max() <= runtime.tokens_per_pass:
            logits = self._forward(windows, runtime)
        else:
            # A text that outgrows a pass goes a part at a time, and is recomputed for its gradient.
            parts = batches(windows, runtime.tokens_per_pass, len)
            logits = torch.cat([self._recomputed(part) for part in parts])
        counts = np.array([len(text) for text in texts])
        owners = tensor(np.repeat(np.arange(len(texts)), counts))
        sums = logits.new_zeros((len(texts), logits.shape[1])).index_add(0, owners, logits)
        return sums / tensor(counts[:, None])

    def _recomputed(self, windows: list[list[int]]) -> torch.Tensor:
        # `checkpoint` replays dropout and autocast only for a device that an argument is on.
        on_device = torch.empty(0, device=self._runtime.device)
        logits: torch.Tensor = checkpoint(
            lambda _: self._forward(windows, self._runtime), on_device, use_reentrant=False
        )
        return logits
