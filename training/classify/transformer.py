"""A transformer with a layer on `[CLS]`."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch.utils.checkpoint import checkpoint
from transformers import AutoModelForSequenceClassification

from meda_core.spacing import add_spacing
from meda_core.tokenizer import TextEncoder
from training.classify.classifier import padded
from training.models import Model, load_model
from training.narrowing import narrow_last_layer
from training.runtime import Indices, Runtime
from training.settings import ClassifySettings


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
        narrow_last_layer(self.model.network, lambda states: states[:, :1])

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
        return _Windows(self.model, texts, runtime)


class _Windows:
    """A long text is read in windows of equal size, and its logits are their mean."""

    def __init__(self, model: Model, texts: Sequence[str], runtime: Runtime) -> None:
        self._model, self._runtime = model, runtime
        encoder, room = model.encoder, model.max_length - 2
        self._windows = []
        for ids in encoder.encode(list(map(add_spacing, texts)) if model.spacing else texts):
            count = max(math.ceil(len(ids) / room), 1)
            parts = (ids[len(ids) * n // count : len(ids) * (n + 1) // count] for n in range(count))
            self._windows.append([[encoder.cls_id, *part, encoder.sep_id] for part in parts])
        self.token_counts = np.array([sum(map(len, text)) for text in self._windows], np.int64)

    def logits(self, examples: Indices) -> torch.Tensor:
        tensor = self._runtime.tensor
        texts = [self._windows[example] for example in examples]
        ids, lengths = padded([w for text in texts for w in text], self._model.encoder.pad_id)
        inputs, is_token = tensor(ids), tensor(np.arange(ids.shape[1]) < lengths[:, None])
        if self.token_counts[examples].max() <= self._runtime.tokens_per_pass:
            logits = self._forward(inputs, is_token)
        else:
            # A text that outgrows a pass goes a part at a time, and is recomputed for its gradient.
            rows = max(self._runtime.tokens_per_pass // ids.shape[1], 1)
            parts = zip(inputs.split(rows), is_token.split(rows), strict=True)
            logits = torch.cat([checkpoint(self._forward, *p, use_reentrant=False) for p in parts])
        counts = np.array([len(text) for text in texts])
        owners = tensor(np.repeat(np.arange(len(texts)), counts))
        sums = logits.new_zeros((len(texts), logits.shape[1])).index_add(0, owners, logits)
        return sums / tensor(counts[:, None])

    def _forward(self, inputs: torch.Tensor, is_token: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self._model.network(input_ids=inputs, attention_mask=is_token)[0]
        return logits.float()
