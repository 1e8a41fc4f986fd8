"""Micro precision, recall and F1 of mentions, as DisTEMIST's official scorer computes them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from training.ner.mentions import Mention
from training.ner.score_pairs import ERRORS, Pair, pair_up

Mentions = Mapping[str, Sequence[Mention]]
"""By document name."""
Table = tuple[list[str], list[list[str]]]

_OVERLAPPING = ("correct", "truncated", "extended", "shifted")


@dataclass(frozen=True, slots=True)
class Alignment:
    pairs: dict[str, list[Pair]]
    """For every document of the gold."""
    labels: list[str]
    ignored: dict[str, int]
    """How many predictions do not count, by reason."""
    notes: list[str]
    """What was ignored or read as something else, in words."""


def score(gold: Mentions, predicted: Mentions, types: Iterable[str] = ()) -> dict[str, Any]:
    """Scores as plain JSON values. `gold` must list its documents without mentions too."""
    return summarise(align(gold, predicted, types))


def align(gold: Mentions, predicted: Mentions, types: Iterable[str] = ()) -> Alignment:
    """Leaves out what the official scorer does: repeats, other documents and other labels.

    `types` were looked for by the gold's makers, so they count even where it has none of them.
    """
    labels = {each.label for mentions in gold.values() for each in mentions}.union(types)
    name_in_gold = _finder(gold, lambda name: name.removesuffix(".txt"))
    label_in_gold = _finder(labels, lambda label: "_".join(label.casefold().split()))
    kept = defaultdict[str, list[Mention]](list)
    other_documents, other_labels = Counter[str](), Counter[str]()
    respelt: dict[str, tuple[str, str]] = {}
    for given, mentions in predicted.items():
        name = name_in_gold(given)
        for mention in mentions:
            if name is None:
                other_documents[given] += 1
            elif (label := label_in_gold(mention.label)) is None:
                other_labels[mention.label] += 1
            else:
                if name != given:
                    respelt.setdefault("File names are matched without .txt", (given, name))
                if label != mention.label:
                    respelt.setdefault(
                        "Labels are matched in any case, and with _ for a space",
                        (mention.label, label),
                    )
                    mention = replace(mention, label=label)
                kept[name].append(mention)

    once = {name: _distinct(mentions) for name, mentions in kept.items()}
    repeated = sum(len(kept[name]) - len(once[name]) for name in kept)
    notes = [f"{rule}: {given!r} is read as {read!r}." for rule, (given, read) in respelt.items()]
    for what, others, known in (
        ("document", other_documents, gold),
        ("label", other_labels, labels),
    ):
        if others:
            notes.append(
                f"Predictions ignored because the gold lacks their {what}: {others.total():,} "
                f"({_some(others)}; the gold has {_some(known)})."
            )
    if repeated:
        notes.append(f"Predictions ignored because they repeat another: {repeated:,}.")
    return Alignment(
        pairs={name: pair_up(_distinct(gold[name]), once.get(name, ())) for name in gold},
        labels=sorted(labels),
        ignored={
            "unknown_document": other_documents.total(),
            "unknown_label": other_labels.total(),
            "repeated": repeated,
        },
        notes=notes,
    )


def summarise(alignment: Alignment) -> dict[str, Any]:
    pairs = [pair for document in alignment.pairs.values() for pair in document]
    of_type = defaultdict[str, list[Pair]](list)
    for pair in pairs:
        for label in {each.label for each in (pair.gold, pair.predicted) if each}:
            of_type[label].append(pair)
    kinds = Counter(pair.kind for pair in pairs)
    return {
        **_scores(pairs),
        "documents": len(alignment.pairs),
        "by_type": {label: _scores(of_type[label], label) for label in alignment.labels},
        "errors": {kind: kinds[kind] for kind in ERRORS},
        "ignored": alignment.ignored,
        "notes": alignment.notes,
    }


def counts(pairs: Collection[Pair], label: str | None = None) -> tuple[int, int, int]:
    """How many mentions, of one type or of all, are correct, are predicted and are in the gold."""

    def number(mentions: Iterable[Mention | None]) -> int:
        return sum(each is not None and label in (None, each.label) for each in mentions)

    return (
        sum(pair.kind == "correct" for pair in pairs),
        number(pair.predicted for pair in pairs),
        number(pair.gold for pair in pairs),
    )


def type_table(scores: Mapping[str, Any]) -> Table:
    header = ["Type", "Gold", "Predicted", "Correct", "Precision", "Recall", "F1", "Overlap F1"]
    return header, [
        [
            name,
            *(f"{each[key]:,}" for key in ("gold", "predicted", "correct")),
            *(f"{each[key]:.4f}" for key in ("precision", "recall", "f1")),
            f"{each['overlap']['f1']:.4f}",
        ]
        for name, each in (*scores["by_type"].items(), ("all types", scores))
    ]


def error_table(scores: Mapping[str, Any]) -> Table:
    return ["Error", "Count", "Meaning"], [
        [kind.replace("_", " "), f"{scores['errors'][kind]:,}", meaning]
        for kind, meaning in ERRORS.items()
    ]


def _scores(pairs: Sequence[Pair], label: str | None = None) -> dict[str, Any]:
    correct, predicted, gold = counts(pairs, label)

    def ratios(right: int) -> dict[str, float]:
        return {
            "precision": right / max(predicted, 1),
            "recall": right / max(gold, 1),
            "f1": 2 * right / max(predicted + gold, 1),
            "correct": right,
        }

    overlapping = sum(pair.kind in _OVERLAPPING for pair in pairs)
    return {**ratios(correct), "predicted": predicted, "gold": gold, "overlap": ratios(overlapping)}


def _finder(known: Collection[str], plain: Callable[[str], str]) -> Callable[[str], str | None]:
    """Finds a name among `known`: as it is, or else in its `plain` form."""
    by_plain_form = {plain(name): name for name in sorted(known)}
    return lambda name: name if name in known else by_plain_form.get(plain(name))


def _distinct(mentions: Iterable[Mention]) -> list[Mention]:
    return list({(each.off0, each.off1, each.label): each for each in mentions}.values())


def _some(names: Collection[str]) -> str:
    shown = ", ".join(map(repr, sorted(names)[:3])) or "none"
    return f"{shown} and {len(names) - 3:,} more" if len(names) > 3 else shown
