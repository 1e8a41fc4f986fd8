"""Texts as a tagger reads them, and its opinion of each of their words."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch

from training.ner.decoding import Spans, likely_spans, tagged_spans
from training.ner.settings import Decoding
from training.ner.tagger import Tagger
from training.ner.windows import opening, windows
from training.ner.words import split_words
from training.packing import spread
from training.runtime import Indices, Runtime


class Inputs:
    """An example is a window. Words are numbered through all the texts."""

    def __init__(self, tagger: Tagger, texts: Sequence[str], runtime: Runtime) -> None:
        self._tagger, self._texts, self._runtime = tagger, texts, runtime
        model, reading = tagger.model, tagger.reading
        room = tagger.window - 2
        self.words = split_words(texts, model.encoder, spacing=model.spacing, room=room)
        self._starts = np.cumsum([0, *map(len, self.words)])
        self._windows = [
            (text, window)
            for text, words in enumerate(self.words)
            for window in (opening if reading.truncate else windows)(words, room)
        ]
        self._examples = np.arange(len(self._windows))
        self.token_counts = np.array(
            [len(self._ids(n)) for n in range(len(self._windows))], np.int64
        )
        self.word_counts = np.array([w.stop - w.first for _, w in self._windows], np.int64)
        self._firsts = np.array([self._starts[t] + w.first for t, w in self._windows], np.int64)

    def tagged(self, examples: Indices | None = None) -> Indices:
        """The numbers of the words that these windows tag, or that any does."""
        chosen = self._examples if examples is None else examples
        runs, places = spread(self.word_counts[chosen])
        return self._firsts[chosen][runs] + places

    def cut_at(self) -> list[int | None]:
        """For each text that is not read to its end, the offset at which reading stops."""
        stops = {text: window.stop for text, window in self._windows}
        return [
            int(words.off1[stops[text] - 1]) if stops.get(text, 0) < len(words) else None
            for text, words in enumerate(self.words)
        ]

    def logits(
        self, examples: Indices, alter: Callable[[int, Indices], Indices] = lambda _, ids: ids
    ) -> torch.Tensor:
        """A row for each tagged word: the mean over its subwords, which `alter` may change.

        A later subword votes for `B` with its `I`, so that each subword has a tag of its own
        when the model is used without meda.
        """
        tensor, heads, lengths, row = self._runtime.tensor, [], [], 0
        logits = self._tagger.forward(
            [alter(each, self._ids(each)) for each in examples], self._runtime
        )
        for example in examples:
            text, window = self._windows[example]
            edges = self.words[text].edges
            heads.append(row + 1 + edges[window.first : window.stop] - edges[window.start])
            lengths.append(np.diff(edges[window.first : window.stop + 1]))
            row += self.token_counts[example]
        sizes, tags = np.concatenate(lengths), np.arange(logits.shape[1])
        words, within = spread(sizes)
        votes = logits.index_select(0, tensor(np.concatenate(heads)[words] + within))
        votes = votes.gather(1, tensor(tags + np.outer(within > 0, tags % 2)))
        sums = logits.new_zeros(len(sizes), len(tags)).index_add(0, tensor(words), votes)
        return sums / tensor(sizes[:, None])

    def log_probabilities(self) -> list[torch.Tensor]:
        """For each text, words by tags, on the CPU. A word that no window tags is an `O`."""
        runtime, tagger = self._runtime, self._tagger
        logits = torch.zeros(self._starts[-1], 2 * len(tagger.types) + 1, device=runtime.device)
        passes = runtime.passes(self._examples, self.token_counts, packed=tagger.forward.packs)
        with torch.no_grad(), runtime.autocast():
            for part in passes:
                logits[runtime.tensor(self.tagged(part))] = self.logits(part)
        logits = runtime.team.sum(logits).cpu()
        logits[np.setdiff1d(np.arange(len(logits)), self.tagged()), 1:] = -torch.inf
        return list(logits.log_softmax(dim=1).split([len(words) for words in self.words]))

    def spans(self, log_probabilities: Sequence[torch.Tensor], least: float = 0) -> Iterator[Spans]:
        """For each text, what might be a mention. Spans less likely than `least` may be absent."""
        tagger = self._tagger
        for text, words, rows in zip(self._texts, self.words, log_probabilities, strict=True):
            probabilities = rows.exp().numpy()
            if tagger.reading.decoding == Decoding.TAGS:
                yield tagged_spans(words, probabilities, tagger.types)
            elif tagger.rescorer:
                spans = likely_spans(words, probabilities, tagger.types)
                yield tagger.rescorer.rescore(text, words, spans)
            else:
                yield likely_spans(words, probabilities, tagger.types, least)

    def _ids(self, example: int) -> Indices:
        (text, window), encoder = self._windows[example], self._tagger.model.encoder
        words = self.words[text]
        ids = words.ids[words.edges[window.start] : words.edges[window.end]]
        return np.concatenate([[encoder.cls_id], ids, [encoder.sep_id]])
