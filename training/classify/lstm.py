"""The BiLSTM of the MeDa-BERT paper (2.5.2), on word vectors that stay as they are."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import nn

from meda_core.errors import require
from meda_core.files import write_json
from meda_core.tokenizer import loading
from training.classify.classifier import padded
from training.embed.vectors import Vectors, load_vectors, words_of
from training.models import saving_weights
from training.runtime import Indices, Runtime
from training.settings import ClassifySettings

ARCHITECTURE = "MedaBiLSTM"
HIDDEN_SIZE = 512
DENSE_SIZE = 256
DROPOUT = 0.2
TEXTS_FOR_SCALE = 2_000
WORDS_AT_ONCE = 2048


class BiLstm(nn.Module):
    """Each direction is an LSTM of its own, because packed sequences miss the fast kernels."""

    centre: torch.Tensor
    spread: torch.Tensor

    def __init__(self, dimensions: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(dimensions))
        self.register_buffer("spread", torch.ones(()))
        self.ahead = nn.LSTM(dimensions, HIDDEN_SIZE)
        self.back = nn.LSTM(dimensions, HIDDEN_SIZE)
        self.head = nn.Sequential(
            nn.Dropout(DROPOUT),
            nn.Linear(2 * HIDDEN_SIZE, DENSE_SIZE),
            nn.ReLU(),
            nn.Dropout(DROPOUT),
            nn.Linear(DENSE_SIZE, classes),
        )

    def forward(self, vectors: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """`vectors` is word by text by dimension, with any padding after a text's last word."""
        vectors = (vectors - self.centre) / self.spread
        texts, last = torch.arange(len(lengths), device=lengths.device), lengths - 1
        mirrored = (last - torch.arange(len(vectors), device=lengths.device)[:, None]).clamp(min=0)
        ahead = _state_at(last, self.ahead, vectors)
        back = _state_at(last, self.back, vectors[mirrored, texts])
        logits: torch.Tensor = self.head(torch.cat([ahead, back], dim=1))
        return logits.float()


def _state_at(last: torch.Tensor, lstm: nn.LSTM, vectors: torch.Tensor) -> torch.Tensor:
    """The output at each text's word `last`. Long texts go a stretch at a time, to save memory."""
    texts = torch.arange(len(last), device=last.device)
    carried, found = None, vectors.new_empty(0)
    for start in range(0, len(vectors), WORDS_AT_ONCE):
        outputs, carried = lstm(vectors[start : start + WORDS_AT_ONCE], carried)
        nearest: torch.Tensor = outputs[(last - start).clamp(0, len(outputs) - 1), texts]
        found = nearest.where(last[:, None] >= start, found) if start else nearest
    return found


class LstmClassifier:
    def __init__(self, vectors: Vectors, classes: Sequence[str]) -> None:
        self._vectors, self.classes = vectors, list(classes)
        self.network = BiLstm(vectors.dimensions, len(classes))
        self.restricted_sources = vectors.restricted_sources

    @classmethod
    def new(cls, settings: ClassifySettings, classes: Sequence[str], texts: Sequence[str]) -> Self:
        """Vectors come in any scale. Standardised on `texts`, they all learn at the same rates."""
        torch.manual_seed(settings.seed)
        classifier = cls(load_vectors(Path(settings.model)), classes)
        sample = texts[:: len(texts) // TEXTS_FOR_SCALE + 1]
        words = [word for text in sample for word in _words(text)[:100]]
        vectors, network = torch.from_numpy(classifier._vectors.lookup(words)), classifier.network
        network.centre = vectors.mean(dim=0)
        network.spread = (vectors - network.centre).square().mean().sqrt().clamp(min=1e-6)
        return classifier

    @classmethod
    def load(cls, folder: Path) -> Self:
        vectors = load_vectors(folder)
        with loading("model", str(folder)):
            config = json.loads((folder / "config.json").read_bytes())
            classifier = cls(vectors, config["classes"])
            classifier.network.load_state_dict(load_file(folder / "model.safetensors"))
        # fastText and gensim write over a file in place, which changes every hard link to it.
        require(
            config.get("vectors") in (None, vectors.identity()),
            f"{vectors.path} has changed since the classifier was trained, perhaps through the "
            "file that it is linked to. Put the earlier vectors there, or train again.",
        )
        return classifier

    @property
    def model(self) -> Self:
        return self

    def encode(self, texts: Sequence[str], runtime: Runtime) -> "_Words":
        return _Words(self.network, self._vectors, texts, runtime)

    def card_notes(self) -> tuple[str, str]:
        return "", "It is a BiLSTM on the word vectors in this folder. Open it with `meda.load`."

    def save(self, folder: Path) -> None:
        self._vectors.save(folder)
        weights = {
            name: each.to("cpu", copy=True) for name, each in self.network.state_dict().items()
        }
        with saving_weights(folder):
            config = {"architectures": [ARCHITECTURE], "classes": self.classes}
            write_json(folder / "config.json", config | {"vectors": self._vectors.identity()})
            save_file(weights, folder / "model.safetensors")


class _Words:
    packed = False

    def __init__(
        self, network: BiLstm, vectors: Vectors, texts: Sequence[str], runtime: Runtime
    ) -> None:
        self._network, self._runtime = network, runtime
        numbers: dict[str, int] = {}
        self._texts = [[numbers.setdefault(w, len(numbers)) for w in _words(t)] for t in texts]
        self._table = runtime.tensor(vectors.lookup(list(numbers)))
        self.token_counts = np.array([len(text) for text in self._texts], np.int64)

    def logits(self, examples: Indices) -> torch.Tensor:
        words, lengths = map(self._runtime.tensor, padded([self._texts[e] for e in examples], 0))
        logits: torch.Tensor = self._network(self._table[words.T], lengths)
        return logits


def _words(text: str) -> list[str]:
    return words_of(text) or [""]
