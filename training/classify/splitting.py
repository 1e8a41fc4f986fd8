"""A stratified split that follows from the examples alone, whatever their order."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from hashlib import sha256

import numpy as np

from meda_core.errors import UserError, require
from training.classify.examples import Example, name_rows
from training.classify.labels import FEW_EXAMPLES, label_key

HELD_OUT_SHARE = 0.1
"""For each split that is made."""
LEAST_SHARE = HELD_OUT_SHARE / 4


def split_off(examples: Sequence[Example], held_out: Sequence[str]) -> dict[str, list[Example]]:
    """`train` and the splits `held_out`. Equal texts and the rows of a group stay together."""
    shuffled = sorted(examples, key=_rank)
    clusters = _clusters(shuffled)
    splits = _deal(clusters, held_out)
    if any(len(splits[name]) < LEAST_SHARE * len(examples) for name in held_out):
        raise UserError(_why_not(clusters, held_out))
    return {name: sorted(part, key=_rank) for name, part in splits.items()}


def sample(examples: Sequence[Example], size: int) -> list[Example]:
    """With every class, in its proportion, and the same each time."""
    _, labels = np.unique([label_key(each.label) for each in examples], return_inverse=True)
    counts, random = np.bincount(labels), np.random.default_rng(0)
    require(size >= len(counts), f"train_rows must be {len(counts)} or more: one for each class.")
    place = np.empty(len(labels))
    for label, count in enumerate(counts):
        place[labels == label] = random.permutation(count) / count
    return [examples[row] for row in np.sort(np.argsort(place, kind="stable")[:size])]


def _rank(example: Example) -> tuple[bytes, str, str, str]:
    return sha256(example.text_key.encode()).digest(), example.text, example.label, example.group


def _clusters(examples: Sequence[Example]) -> list[list[Example]]:
    """The connected components, where an equal text or an equal group connects two rows."""
    parent = list(range(len(examples)))

    def root(row: int) -> int:
        while parent[row] != row:
            parent[row] = parent[parent[row]]
            row = parent[row]
        return row

    for keys in ([each.text_key for each in examples], [each.group for each in examples]):
        first: dict[str, int] = {}
        for row, key in enumerate(keys):
            if key:
                parent[root(row)] = root(first.setdefault(key, row))
    clusters = defaultdict(list)
    for row, example in enumerate(examples):
        clusters[root(row)].append(example)
    return list(clusters.values())


def _deal(clusters: list[list[Example]], held_out: Sequence[str]) -> dict[str, list[Example]]:
    """Each cluster goes to the split that most lacks its classes, the weightiest first."""
    contents = [Counter(label_key(each.label) for each in cluster) for cluster in clusters]
    totals = Counter(key for content in contents for key in content.elements())
    held = {key: max(n * HELD_OUT_SHARE, n >= FEW_EXAMPLES) for key, n in totals.items()}
    wanted = {"train": {key: n - len(held_out) * held[key] for key, n in totals.items()}}
    wanted |= dict.fromkeys(reversed(held_out), held)
    have: dict[str, Counter[str]] = {name: Counter() for name in wanted}
    splits: dict[str, list[Example]] = {name: [] for name in wanted}

    def fullness(name: str, content: Counter[str]) -> float:
        # Counting half of the newcomer rounds each split's share to the nearest, as Sainte-Laguë.
        return sum(
            n / totals[key] * (have[name][key] + n / 2) / wanted[name][key]
            for key, n in content.items()
        )

    weights = [max(n / totals[key] for key, n in content.items()) for content in contents]
    for done, index in enumerate(sorted(range(len(clusters)), key=lambda index: -weights[index])):
        content = contents[index]
        empty = [name for name in wanted if not splits[name]]
        if not content.keys() <= have["train"].keys():
            choices = ["train"]
        else:
            choices = empty if len(clusters) - done <= len(empty) else list(wanted)
        name = min(choices, key=lambda name: fullness(name, content))
        have[name].update(content)
        splits[name] += clusters[index]
    return splits


def _why_not(clusters: list[list[Example]], held_out: Sequence[str]) -> str:
    largest, rows = max(clusters, key=len), sum(map(len, clusters))
    problem = f"{largest[0].origin.file} leaves too few rows for {' and '.join(held_out)}"
    own_split = "or give each row's split in a column named 'split'"
    if len(largest) == 1:
        return f"{problem} once every class is in training. Add examples, {own_split}."
    if len(groups := {example.group for example in largest}) == 1:
        return (
            f"{problem}: equal texts and the rows of a group stay together, which makes only "
            f"{len(clusters):,} parts of its {rows:,} rows, and the largest has {len(largest):,}. "
            f"Add other texts or groups, {own_split}."
        )
    sharers = Counter(key for key, _ in dict.fromkeys((e.text_key, e.group) for e in largest))
    commonest = max(sharers, key=sharers.__getitem__)
    where = name_rows(example.origin for example in largest if example.text_key == commonest)
    return (
        f"{problem}: equal texts tie {len(groups):,} groups together, with {len(largest):,} of the "
        f"{rows:,} rows. The most shared text is in {where}. Keep one row of each repeated text, "
        f"{own_split}."
    )
