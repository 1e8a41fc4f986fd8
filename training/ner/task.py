"""Tagging as a task for the training loop."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy, nll_loss

from training.ner.decoding import find_mentions
from training.ner.habits import Habits, count_habits, forms_of
from training.ner.inputs import Inputs
from training.ner.mentions import Document, Mention
from training.ner.rescoring import Rescorer
from training.ner.scores import Mentions, score
from training.ner.settings import NerSettings
from training.ner.tagger import Tagger
from training.ner.tags import runs_of, tags_of
from training.runtime import Indices, Runtime

SCORES = ("precision", "recall", "f1")


class Annotated:
    """Documents that are ready for one tagger, with the right tag of each word."""

    def __init__(self, tagger: Tagger, documents: Sequence[Document], runtime: Runtime) -> None:
        self.documents, self._tagger = documents, tagger
        self.inputs = Inputs(tagger, [document.text for document in documents], runtime)
        pairs = zip(self.inputs.words, documents, strict=True)
        self._tags = [tags_of(words, each.mentions, tagger.types) for words, each in pairs]
        self.tags = np.concatenate(self._tags)

    def predict(
        self, log_probabilities: list[torch.Tensor] | None = None
    ) -> tuple[dict[str, list[Mention]], float]:
        """The mentions that the tagger finds in each document, and its mean loss."""
        by_text = log_probabilities or self.inputs.log_probabilities()
        read, reading = self.inputs.tagged(), self._tagger.reading
        opinions = self.inputs.spans(by_text, reading.threshold)
        found = {
            document.name: find_mentions(document.text, [spans], reading)
            for document, spans in zip(self.documents, opinions, strict=True)
        }
        return found, nll_loss(torch.cat(by_text)[read], torch.tensor(self.tags[read])).item()

    def score(self, found: Mentions) -> dict[str, Any]:
        """Against all the mentions, also those that a tagger cannot reach."""
        gold = {document.name: document.mentions for document in self.documents}
        return score(gold, found, self._tagger.types)

    def habits(self) -> Habits:
        types, texts = self._tagger.types, []
        for each, words, tags in zip(self.documents, self.inputs.words, self._tags, strict=True):
            runs = [(first, stop, types[kind]) for first, stop, kind in runs_of(tags.tolist())]
            texts.append((forms_of(each.text, words), runs))
        return count_habits(texts)

    def fit_rescorer(self, habits: Habits, log_probabilities: list[torch.Tensor]) -> Rescorer:
        """These must be documents that neither the network nor the habits know."""
        spans = self.inputs.spans(log_probabilities)
        return Rescorer.fit(habits, zip(self.documents, self.inputs.words, spans, strict=True))

    def unread_mentions(self) -> int:
        """How many end after the last word that the model reads."""
        ends = zip(self.documents, self.inputs.cut_at(), strict=True)
        return sum(m.off1 > end for each, end in ends if end is not None for m in each.mentions)


class NerTask:
    best_by: str | None = "validation_f1"

    def __init__(
        self,
        tagger: Tagger,
        train: Annotated,
        validation: Annotated,
        settings: NerSettings,
        runtime: Runtime,
    ) -> None:
        self.model, self.packed, self._runtime = tagger.model, tagger.forward.packs, runtime
        self._train, self._validation, self._settings = train, validation, settings
        self.token_counts, self.label_counts = train.inputs.token_counts, train.inputs.word_counts

    def summed_loss(self, examples: Indices, epoch: int) -> torch.Tensor:
        def masked(example: int, ids: Indices) -> Indices:
            draws = np.random.default_rng([self._settings.seed, epoch, example]).random(len(ids))
            draws[[0, -1]] = 1
            return np.where(draws < self._settings.mask_rate, self.model.encoder.mask_id, ids)

        inputs = self._train.inputs
        tags = self._runtime.tensor(self._train.tags[inputs.tagged(examples)])
        return cross_entropy(inputs.logits(examples, masked), tags, reduction="sum")

    def validate(self) -> dict[str, float]:
        found, loss = self._validation.predict()
        scores = self._validation.score(found)
        return {"validation_loss": loss, **{f"validation_{name}": scores[name] for name in SCORES}}
