"""Mentions in new texts, from one finished tagger or several."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from meda_core.batching import batches
from meda_core.errors import require
from training.ner.decoding import find_mentions
from training.ner.inputs import Inputs
from training.ner.mentions import Document, Mention
from training.ner.tagger import Tagger
from training.prediction import checked_texts
from training.runtime import solo_runtime
from training.settings import Device, Precision

logger = logging.getLogger(__name__)

CHARACTERS_PER_TOKEN_OF_A_PASS = 64
"""Texts are read about sixteen passes at a time, so that a pass has windows of like length."""


class Predictor:
    def __init__(
        self,
        folders: Sequence[Path],
        device: Device,
        precision: Precision,
        threshold: float | None = None,
    ) -> None:
        """Several taggers vote. The first one's rules apply, and by default its threshold."""
        self._runtime = solo_runtime(device, precision)
        self._taggers = [Tagger.load(folder) for folder in folders]
        self.types, self._reading = self._taggers[0].types, self._taggers[0].reading
        if threshold is not None:
            self._reading = replace(self._reading, threshold=threshold)
        for folder, tagger in zip(folders, self._taggers, strict=True):
            require(
                tagger.types == self.types,
                f"{folder} finds other types than {folders[0]}. Name taggers of the same types.",
            )
            if tagger.reading.truncate:
                logger.warning(
                    "%s reads only the first %d subwords of a text.", folder, tagger.window
                )
            self._runtime.freeze(tagger.model.network)

    def predict(self, texts: Iterable[str]) -> list[list[Mention]]:
        """For each text its mentions, in order and without overlaps."""
        documents = (Document("", text) for text in checked_texts(texts))
        return [list(document.mentions) for document in self.annotate(documents)]

    def annotate(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Each document with the mentions that are found in it. Only a few are held at a time."""
        limit = CHARACTERS_PER_TOKEN_OF_A_PASS * self._runtime.tokens_per_pass
        # In a vote, a span that one tagger doubts still counts towards the mean.
        least = self._reading.threshold if len(self._taggers) == 1 else 0
        for batch in batches(documents, limit, lambda document: len(document.text) + 20):
            texts = [document.text for document in batch]
            inputs = (Inputs(tagger, texts, self._runtime) for tagger in self._taggers)
            opinions = [list(each.spans(each.log_probabilities(), least)) for each in inputs]
            for document, *spans in zip(batch, *opinions, strict=True):
                found = find_mentions(document.text, spans, self._reading)
                yield replace(document, mentions=tuple(found))
