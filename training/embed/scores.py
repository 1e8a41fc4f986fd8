"""How well word vectors do on a test set."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meda_core.batching import batches
from training.embed.question_files import Questions
from training.embed.settings import Kind
from training.embed.space import Space, unit

Scores = dict[str, float | None]
Scorer = Callable[[NDArray[np.bool_]], Scores]
"""Gives the scores on the chosen items. The first score is the main one."""
_COSINES_AT_ONCE = 2**25


def evaluate(space: Space, questions: Questions) -> dict[str, Any]:
    """Scores on all items, and on those whose words are all in the vocabulary."""
    terms, places = np.unique(np.array(questions.items, object), return_inverse=True)
    columns = space.directions(list(terms))[places.T]
    known = np.array([all(map(space.knows, item)) for item in questions.items])
    scorer = _SCORERS[questions.kind](space, questions, columns)
    return {
        "file": questions.name,
        "kind": questions.kind,
        "items": len(known),
        "known_items": int(known.sum()),
        "items_without_vector": int((~_have_vectors(columns)).sum()),
        "all": scorer(np.ones_like(known)),
        "known": scorer(known),
    }


def _similarity(_: Space, questions: Questions, columns: NDArray[np.float32]) -> Scorer:
    # Rounded, so that pairs of equal words tie.
    cosines, ratings = (columns[0] * columns[1]).sum(axis=1).round(6), np.array(questions.ratings)
    return lambda chosen: {
        "spearman": _correlation(_ranks(cosines[chosen]), _ranks(ratings[chosen])),
        "pearson": _correlation(cosines[chosen], ratings[chosen]),
    }


def _analogy(space: Space, questions: Questions, columns: NDArray[np.float32]) -> Scorer:
    """a is to b as c is to the word nearest b - a + c, other than those three, in any case."""
    places = defaultdict(list)
    for place, word in enumerate(space.candidates):
        places[word.lower()].append(place)
    items = [[places.get(term.lower(), []) for term in item] for item in questions.items]
    answerable = [n for n in np.flatnonzero(_have_vectors(columns)).tolist() if items[n][3]]
    ranks = np.full(len(items), np.inf)
    for some in batches(answerable, _COSINES_AT_ONCE // len(space.candidates)):
        aims = unit(columns[1, some] - columns[0, some] + columns[2, some])
        for number, cosines in zip(some, aims @ space.table.T, strict=True):
            first, second, third, answer = items[number]
            cosines[first + second + third] = -np.inf
            if (best := cosines[answer].max()) > -np.inf:
                ranks[number] = np.count_nonzero(cosines > best) + 1
    return _means(accuracy=ranks == 1, top_10=ranks <= 10)


def _abbreviation(_: Space, questions: Questions, columns: NDArray[np.float32]) -> Scorer:
    """Vectors that all point one way have high cosines, so the right long form must also win."""
    short, long = columns
    cosines = (short * long).sum(axis=1)
    pairs = set(questions.items)
    right = [
        vector.any() and (term, questions.items[(long @ vector).argmax()][1]) in pairs
        for vector, (term, _meaning) in zip(short, questions.items, strict=True)
    ]
    return _means(cosine=cosines, accuracy=np.array(right))


def _outlier(_: Space, questions: Questions, columns: NDArray[np.float32]) -> Scorer:
    """The last word is the one that lies farthest from the mean."""
    cosines = (columns * columns.sum(axis=0)).sum(axis=2)
    return _means(accuracy=_have_vectors(columns) & (cosines[-1] < cosines[:-1].min(axis=0)))


_SCORERS = {
    Kind.SIMILARITY: _similarity,
    Kind.ANALOGY: _analogy,
    Kind.ABBREVIATION: _abbreviation,
    Kind.OUTLIER: _outlier,
}


def _have_vectors(columns: NDArray[np.float32]) -> NDArray[np.bool_]:
    return np.asarray(columns.any(axis=2).all(axis=0))


def _means(**values: NDArray[Any]) -> Scorer:
    return lambda chosen: {
        name: float(each[chosen].mean()) if chosen.any() else None for name, each in values.items()
    }


def _ranks(values: NDArray[Any]) -> NDArray[np.float64]:
    """Ties share the mean of their ranks. `scipy.stats` would double the command's time."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(counts.cumsum() - (counts - 1) / 2)[places]


def _correlation(first: NDArray[Any], second: NDArray[Any]) -> float | None:
    if len(first) < 3 or not (np.ptp(first) and np.ptp(second)):
        return None
    return float(np.corrcoef(first, second)[0, 1])


def as_text(results: Sequence[dict[str, Any]]) -> str:
    """A line for each score."""
    lines = [["File", "Kind", "Items", "Known", "Score", "On all", "On known"]]
    for result in results:
        share = f"{result['known_items'] / result['items']:.0%}"
        about = [result["file"], result["kind"], f"{result['items']:,}", share]
        for name in result["all"]:
            values = [result[items][name] for items in ("all", "known")]
            lines.append([*about, name, *("-" if v is None else f"{v:.3f}" for v in values)])
            about = [""] * len(about)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(f"{c:{side}{w}}" for c, side, w in zip(line, "<<>><>>", widths, strict=True))
        for line in lines
    )
