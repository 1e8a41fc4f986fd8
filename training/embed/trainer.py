"""fastText training: gensim does the arithmetic, on batches that are drawn here.

gensim's own loops read the text in its order, parse it again in every epoch, and in their fastest
mode report nothing until an epoch ends.
"""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from gensim.models import FastText
from gensim.models.fasttext_inner import MAX_WORDS_IN_BATCH, train_batch_any
from numpy.typing import NDArray

from meda_core.errors import UserError, require
from meda_core.progress import progress
from training.embed.numbering import BREAK, ROW_LENGTH, NumberedText
from training.embed.settings import Architecture, EmbedSettings
from training.embed.subwords import ngram_hashes

ROWS_IN_BATCH = MAX_WORDS_IN_BATCH // ROW_LENGTH
MAX_BUCKETS = 2_000_000
"""fastText's default, whatever the text: 2.4 GB at 300 dimensions."""
BUCKETS_PER_NGRAM = 4
"""Then 1 - exp(-1/4), about one n-gram in five, shares its row with another."""
MAX_WORD_LENGTH = 64
"""A long rule such as `______` repeats one n-gram, whose row then grows until gensim crashes."""
_DIVERGED = 1e4
"""Sound vectors have numbers near 1."""


def train(text: NumberedText, settings: EmbedSettings, threads: int) -> FastText:
    learnt = (text.counts >= settings.min_count) & [len(w) <= MAX_WORD_LENGTH for w in text.words]
    require(
        learnt.sum() > 1,
        f"The text has {text.counts.sum():,} words, and fewer than two of them occur "
        f"{settings.min_count} times. Give more text, or lower --min-count.",
    )
    counts = {text.words[number]: int(text.counts[number]) for number in np.flatnonzero(learnt)}
    model, sampler = _untrained(counts, settings), Sampler(text, learnt, settings.subsample)
    steps = math.ceil(len(text.rows) / ROWS_IN_BATCH)
    shuffler = np.random.default_rng(settings.seed)

    def learn(epoch: int, order: NDArray[np.int64], step: int) -> None:
        rows = text.rows[order[step * ROWS_IN_BATCH : (step + 1) * ROWS_IN_BATCH]]
        paragraphs = sampler.draw(rows, np.random.default_rng([settings.seed, epoch, step]))
        rate = settings.learning_rate * (1 - (epoch + step / steps) / settings.epochs)
        gradient, context = np.zeros((2, settings.dimensions), np.float32)
        train_batch_any(model, paragraphs, rate, gradient, context)
        require(np.abs(context).max() < _DIVERGED, "Training diverged. Lower --learning-rate.")

    with ThreadPoolExecutor(threads) as pool, progress("Batches", steps * settings.epochs) as meter:
        try:
            for epoch in range(settings.epochs):
                order = shuffler.permutation(len(text.rows))
                for _ in pool.map(partial(learn, epoch, order), range(steps)):
                    meter.advance(note=f"epoch {epoch + 1} of {settings.epochs}")
        finally:
            pool.shutdown(cancel_futures=True)
    require(
        model.syn1neg.any(),
        "No word had another beside it to learn from. Give more text, with a paragraph a line.",
    )
    return model


class Sampler:
    """Keeps the words that are to be learnt, and thins out frequent ones by fastText's rule."""

    def __init__(self, text: NumberedText, learnt: NDArray[np.bool_], subsample: float) -> None:
        self._words = np.array(text.words, object)
        ratio = subsample * text.counts.sum() / np.maximum(text.counts, 1)
        self._chances = learnt * (np.sqrt(ratio) + ratio)

    def draw(self, rows: NDArray[np.int32], random: np.random.Generator) -> list[list[str]]:
        numbers = rows.ravel()
        begins = numbers == BREAK
        begins[:: rows.shape[1]] = True
        kept = np.flatnonzero(random.random(len(numbers)) < self._chances[numbers])
        words = self._words[numbers[kept]].tolist()
        ends = [*np.searchsorted(kept, np.flatnonzero(begins)).tolist(), len(words)]
        # A word alone has no context to learn from.
        return [words[start:end] for start, end in itertools.pairwise(ends) if end - start > 1]


def _untrained(counts: dict[str, int], settings: EmbedSettings) -> FastText:
    buckets = settings.buckets or _suited_buckets(list(counts), settings)
    require(
        max(buckets, len(counts)) * settings.dimensions < 2**32,  # gensim's offsets have 32 bits.
        "The table would take over 16 GiB. Lower --buckets or --dimensions, or raise --min-count.",
    )
    model = FastText(
        vector_size=settings.dimensions,
        window=settings.window,
        negative=settings.negatives,
        ns_exponent=0.5,  # As in fastText.
        sg=int(settings.architecture == Architecture.SKIPGRAM),
        min_n=settings.min_ngram,
        max_n=settings.max_ngram,
        bucket=buckets,
        min_count=1,
        sample=0,
        seed=settings.seed,
    )
    try:
        model.build_vocab_from_freq(counts)
    except MemoryError as error:
        raise UserError("Out of memory. Lower --buckets or --dimensions.") from error
    return model


def _suited_buckets(words: list[str], settings: EmbedSettings) -> int:
    _, hashes = ngram_hashes(words, settings.min_ngram, settings.max_ngram)
    return int(np.clip(BUCKETS_PER_NGRAM * len(np.unique(hashes)), 1, MAX_BUCKETS))
