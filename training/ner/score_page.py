"""The scores, and the texts with their gold and predicted mentions marked, as one HTML page."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from training.ner.mentions import Mention
from training.ner.score_pairs import ERRORS, Pair
from training.ner.scores import Alignment, summarise, type_table

_KINDS = (*ERRORS, "correct")
"""Where mentions overlap, the first of their kinds colours the text."""


class Edge(NamedTuple):
    """The start or the end of a mention. Sorted, they nest wherever the mentions do."""

    place: int
    opens: bool
    order: tuple[int, int]
    side: str
    kind: str
    tag: str
    """Follows the last edge of a pair."""


class Stretch(NamedTuple):
    """Text up to the next edge."""

    text: str
    classes: str
    edge: Edge | None


def render_page(alignment: Alignment, texts: Mapping[str, str], title: str) -> str:
    scores = summarise(alignment)
    typed = len(scores["by_type"]) > 1
    documents: list[dict[str, Any]] = [
        {
            "name": name,
            "kinds": Counter(pair.kind for pair in pairs),
            "stretches": _stretches(texts[name], pairs, typed),
        }
        for name, pairs in alignment.pairs.items()
    ]
    source = Path(__file__).with_suffix(".html").read_text("utf-8")
    template: jinja2.Template = jinja2.Template(source, autoescape=True)
    return template.render(
        title=title, scores=scores, types=type_table(scores), errors=ERRORS, documents=documents
    )


def _stretches(text: str, pairs: Sequence[Pair], typed: bool) -> Iterator[Stretch]:
    within, start = Counter[str](), 0
    for edge in sorted(edge for pair in pairs for edge in _edges(pair, typed)):
        kind = next((kind for kind in _KINDS if within[kind]), "")
        sides = [side for side in ("gold", "predicted") if within[side]]
        yield Stretch(text[start : edge.place], " ".join([*sides, kind]), edge)
        within.update(dict.fromkeys((edge.side, edge.kind), 1 if edge.opens else -1))
        start = edge.place
    yield Stretch(text[start:], "", None)


def _edges(pair: Pair, typed: bool) -> Iterator[Edge]:
    sides = (("gold", pair.gold), ("predicted", pair.predicted))
    given: list[tuple[str, Mention]] = [(side, mention) for side, mention in sides if mention]
    labels = " → ".join(dict.fromkeys(mention.label for _, mention in given)) * typed
    tag = f"{pair.kind.replace('_', ' ') * (pair.kind != 'correct')} {labels}".strip()
    ends = []
    for depth, (side, mention) in enumerate(given):
        yield Edge(mention.off0, True, (-mention.off1, depth), side, pair.kind, "")
        ends.append(Edge(mention.off1, False, (-mention.off0, -depth), side, pair.kind, ""))
    *others, last = sorted(ends)
    yield from (*others, last._replace(tag=tag))
