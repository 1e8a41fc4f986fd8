"""fastText training: the vocabulary, the batches, and threads that share the tables unlocked."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from meda_core.errors import UserError, require
from meda_core.progress import progress
from training.embed.kernel import Model, Windows, learn
from training.embed.numbering import BREAK, NumberedText
from training.embed.settings import Architecture, EmbedSettings
from training.embed.subwords import Subwords, ngram_hashes

ROWS_IN_BATCH = 4
WORDS_SHARING_NEGATIVES = {Architecture.CBOW: 4, Architecture.SKIPGRAM: 1}
"""Fetching the negatives' rows from memory is much of fastText's time. Shared, they stay in the
processor's cache. In skip-gram, a word's several predictions share them already."""
MAX_BUCKETS = 2_000_000
"""fastText's default, whatever the text: 2.4 GB at 300 dimensions."""
BUCKETS_PER_NGRAM = 4
"""Then 1 - exp(-1/4), about one n-gram in five, shares its row with another."""
MAX_WORD_LENGTH = 64
"""A long rule such as `______` repeats one n-gram, whose row then grows without bound."""
_DIVERGED = 1e4
"""Sound vectors have numbers near 1."""


def vocabulary_of(text: NumberedText, min_count: int) -> NDArray[np.intp]:
    """The numbers of the words to learn, the most frequent first."""
    learnt = (text.counts >= min_count) & [len(word) <= MAX_WORD_LENGTH for word in text.words]
    require(
        learnt.sum() > 1,
        f"The text has {text.counts.sum():,} words, and fewer than two of them occur "
        f"{min_count} times. Give more text, or lower --min-count.",
    )
    order = np.argsort(-text.counts, kind="stable")
    return order[learnt[order]]


def train(
    text: NumberedText, vocabulary: NDArray[np.intp], settings: EmbedSettings, threads: int
) -> Model:
    shuffler = np.random.default_rng(settings.seed)
    model = _untrained([text.words[number] for number in vocabulary], settings, shuffler)
    sampler = Sampler(text, vocabulary, settings)
    steps = math.ceil(len(text.rows) / ROWS_IN_BATCH)

    def learn_batch(epoch: int, order: NDArray[np.int64], step: int) -> None:
        rows = text.rows[order[step * ROWS_IN_BATCH : (step + 1) * ROWS_IN_BATCH]]
        random = np.random.default_rng([settings.seed, epoch, step])
        windows = sampler.windows(rows, random)
        negatives = sampler.negatives(len(windows.words), random)
        rate = settings.learning_rate * (1 - (epoch + step / steps) / settings.epochs)
        learn(model, windows, negatives, rate, settings.architecture == Architecture.SKIPGRAM)
        largest = np.abs(model.outputs[windows.words[-8:]]).max(initial=0)
        require(largest < _DIVERGED, "Training diverged. Lower --learning-rate.")

    with ThreadPoolExecutor(threads) as pool, progress("Batches", steps * settings.epochs) as meter:
        try:
            for epoch in range(settings.epochs):
                order = shuffler.permutation(len(text.rows))
                for _ in pool.map(partial(learn_batch, epoch, order), range(steps)):
                    meter.advance(note=f"epoch {epoch + 1} of {settings.epochs}")
        finally:
            pool.shutdown(cancel_futures=True)
    require(
        model.outputs.any(),
        "No word had another beside it to learn from. Give more text, with a paragraph a line.",
    )
    return model


class Sampler:
    """Draws by fastText's rules. A word is given by its place in the vocabulary."""

    def __init__(
        self, text: NumberedText, vocabulary: NDArray[np.intp], settings: EmbedSettings
    ) -> None:
        self._settings, counts = settings, text.counts[vocabulary]
        self._places = np.zeros(len(text.words), np.intp)
        self._places[vocabulary] = np.arange(len(vocabulary))
        ratio = settings.subsample * text.counts.sum() / counts
        self._chances = np.zeros(len(text.words))
        self._chances[vocabulary] = np.sqrt(ratio) + ratio
        self._noise = np.sqrt(counts).cumsum()

    def windows(self, rows: NDArray[np.int32], random: np.random.Generator) -> Windows:
        """Frequent words are thinned out, and each word left gets a window of random reach."""
        numbers = rows.ravel()
        begins = numbers == BREAK
        begins[:: rows.shape[1]] = True
        kept = np.flatnonzero(random.random(len(numbers)) < self._chances[numbers])
        paragraphs, places = begins.cumsum()[kept], np.arange(len(kept))
        bounds = np.bincount(paragraphs).cumsum()
        reaches = random.integers(1, self._settings.window + 1, len(kept))
        return Windows(
            words=self._places[numbers[kept]],
            firsts=np.maximum(places - reaches, bounds[paragraphs - 1]),
            ends=np.minimum(places + reaches + 1, bounds[paragraphs]),
        )

    def negatives(self, words: int, random: np.random.Generator) -> NDArray[np.intp]:
        """For that many words of text. A word's chance goes by the square root of its count."""
        sets = math.ceil(words / WORDS_SHARING_NEGATIVES[self._settings.architecture])
        draws = random.random((sets, self._settings.negatives))
        return np.asarray(np.searchsorted(self._noise, draws * self._noise[-1]))


def _untrained(words: list[str], settings: EmbedSettings, random: np.random.Generator) -> Model:
    buckets, dimensions = _buckets(words, settings), settings.dimensions
    require(
        max(buckets, len(words)) * dimensions < 2**32,
        "The table would take over 16 GiB. Lower --buckets or --dimensions, or raise --min-count.",
    )
    subwords = Subwords(len(words), buckets, settings.min_ngram, settings.max_ngram)
    owners, rows = subwords.rows(words, np.arange(len(words)))
    try:
        inputs = random.random((len(words) + buckets, dimensions), np.float32)
        outputs = np.zeros((len(words), dimensions), np.float32)
    except MemoryError as error:
        raise UserError("Out of memory. Lower --buckets or --dimensions.") from error
    inputs -= 0.5
    inputs *= 2 / dimensions
    starts = np.concatenate([[0], np.bincount(owners).cumsum()])
    return Model(inputs, outputs, rows[np.argsort(owners, kind="stable")], starts)


def _buckets(words: list[str], settings: EmbedSettings) -> int:
    if not settings.max_ngram:
        return 0
    if settings.buckets:
        return settings.buckets
    _, hashes = ngram_hashes(words, settings.min_ngram, settings.max_ngram)
    return int(np.clip(BUCKETS_PER_NGRAM * len(np.unique(hashes)), 1, MAX_BUCKETS))
