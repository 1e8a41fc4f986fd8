"""A transformer with a layer that tags each word."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from transformers import AutoModelForTokenClassification

from meda_core.errors import require
from meda_core.tokenizer import TextEncoder
from training.models import load_model
from training.ner.settings import NerSettings, Reading
from training.ner.tags import BEGINS, tag_names
from training.ner.windows import opening, windows
from training.ner.words import split_words
from training.runtime import Indices, Runtime
from training.unpadded import Forward


class Tagger:
    def __init__(self, name: str, *, seed: int = 0, **config: Any) -> None:
        self.model = load_model(
            AutoModelForTokenClassification,
            name,
            TextEncoder(name),
            seed=seed,
            fresh=False,
            **config,
        )
        found = self.model.network.config
        require(hasattr(found, "meda_ner"), f"{name} holds no tagger that `meda ner train` made.")
        self.reading = Reading(**found.meda_ner)
        self.types = [tag[2:] for _, tag in sorted((found.id2label or {}).items())][BEGINS]
        self.forward = Forward(self.model)

    @classmethod
    def new(cls, settings: NerSettings, types: Sequence[str]) -> Self:
        tags = tag_names(types)
        tagger = cls(
            settings.model,
            seed=settings.seed,
            id2label=dict(enumerate(tags)),
            label2id={name: number for number, name in enumerate(tags)},
            meda_ner=asdict(settings.reading),
        )
        embeddings = tagger.model.network.get_input_embeddings()
        embeddings.requires_grad_(not settings.freeze_word_embeddings)
        return tagger

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(str(folder))


class Inputs:
    """Texts that are ready for one tagger. Words are numbered through all of them."""

    def __init__(self, tagger: Tagger, texts: Sequence[str], runtime: Runtime) -> None:
        self._tagger, self._runtime = tagger, runtime
        model, reading = tagger.model, tagger.reading
        self.words = split_words(texts, model.encoder, spacing=model.spacing)
        self._room = min(reading.window, model.max_length) - 2
        cut = opening if reading.truncate else windows
        self._starts = np.cumsum([0, *map(len, self.words)])
        self._windows = [
            (text, window)
            for text, words in enumerate(self.words)
            for window in cut(words, self._room)
        ]
        self.token_counts = np.array([len(self._ids(n)) for n in range(len(self))], np.int64)
        self.word_counts = np.array([w.stop - w.first for _, w in self._windows], np.int64)

    def __len__(self) -> int:
        return len(self._windows)

    def tagged(self, examples: Indices) -> Indices:
        """The numbers of the words that these windows tag."""
        chosen = (self._windows[example] for example in examples)
        return np.concatenate(
            [self._starts[text] + np.arange(w.first, w.stop) for text, w in chosen]
        )

    def logits(self, examples: Indices) -> torch.Tensor:
        """A row for each tagged word: the mean over its subwords.

        A later subword speaks for `B` through its `I`, so that subwords have tags of their own
        when the model is used without meda.
        """
        tensor = self._runtime.tensor
        logits = self._tagger.forward([self._ids(example) for example in examples], self._runtime)
        heads, sizes, row = [], [], 0
        for example in examples:
            text, window = self._windows[example]
            edges = self.words[text].edges
            places = (edges[window.first : window.stop + 1] - edges[window.start]).clip(
                0, self._room
            )
            heads.append(row + 1 + places[:-1])
            sizes.append(np.diff(places))
            row += self.token_counts[example]
        size = np.concatenate(sizes)
        owners = np.repeat(np.arange(len(size)), size)
        within = np.arange(len(owners)) - (size.cumsum() - size)[owners]
        tags = np.arange(logits.shape[1])
        columns = tags + np.outer(within > 0, tags % 2)
        votes = logits.index_select(0, tensor(np.concatenate(heads)[owners] + within))
        sums = logits.new_zeros(len(size), len(tags))
        sums = sums.index_add(0, tensor(owners), votes.gather(1, tensor(columns)))
        return sums / tensor(size.clip(1)[:, None])

    def log_probabilities(self) -> list[torch.Tensor]:
        """For each text, words by tags, on the CPU. A word that no window tags is an `O`."""
        runtime, tags = self._runtime, 2 * len(self._tagger.types) + 1
        logits = torch.zeros(self._starts[-1], tags, device=runtime.device)
        examples = np.arange(len(self))
        with torch.no_grad(), runtime.autocast():
            for part in runtime.passes(
                examples, self.token_counts, packed=self._tagger.forward.packs
            ):
                logits[runtime.tensor(self.tagged(part))] = self.logits(part)
        logits = runtime.team.sum(logits).cpu()
        logits[~logits.any(dim=1), 0] = 20
        return list(logits.log_softmax(dim=1).split([len(words) for words in self.words]))

    def _ids(self, example: int) -> Indices:
        (text, window), encoder = self._windows[example], self._tagger.model.encoder
        words = self.words[text]
        ids = words.ids[words.edges[window.start] : words.edges[window.end]][: self._room]
        return np.concatenate([[encoder.cls_id], ids, [encoder.sep_id]])
