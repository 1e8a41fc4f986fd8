"""What a reader of the scores should know of the data. No note quotes a text or an id."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from training.classify.examples import Example, name_rows
from training.classify.labels import FEW_EXAMPLES, label_key

Splits = Mapping[str, Sequence[Example]]


def notes_on(splits: Splits, classes: Mapping[str, str], seen: Sequence[bool]) -> Iterator[str]:
    """`classes` gives the name of each label key, and `seen` the test texts that training has."""
    examples = [example for part in splits.values() for example in part]
    if any(seen):
        repeated = (example for example, was in zip(splits["test"], seen, strict=True) if was)
        yield f"{sum(seen):,} of {len(seen):,} test texts occur in training: {_rows(repeated)}."
    yield from _shared_groups(splits)
    yield from _conflicts(examples)
    yield from _spellings(examples, classes)
    yield from _thin_classes(splits, classes)


def _shared_groups(splits: Splits) -> Iterator[str]:
    groups = {name: {example.group for example in part} - {""} for name, part in splits.items()}
    for first, second in (("train", "test"), ("train", "validation"), ("validation", "test")):
        if shared := groups[first] & groups[second]:
            yield (
                f"{len(shared):,} of {len(groups[second]):,} groups in {second} are also in "
                f"{first}, which can flatter the scores: "
                f"{_rows(example for example in splits[second] if example.group in shared)}."
            )


def _conflicts(examples: Sequence[Example]) -> Iterator[str]:
    pairs = {(example.text_key, label_key(example.label)) for example in examples}
    labels = Counter(text for text, _ in pairs)
    disputed = [example for example in examples if labels[example.text_key] > 1]
    if sets := _by(disputed, lambda example: example.text_key):
        first = sorted(sets.values(), key=lambda same: min(each.origin for each in same))[:5]
        yield (
            f"Equal texts have conflicting labels, and are kept as they are ({len(sets):,} in all, "
            f"on {len(disputed):,} rows): {' '.join(f'[{_rows(same)}]' for same in first)}."
        )


def _spellings(examples: Sequence[Example], classes: Mapping[str, str]) -> Iterator[str]:
    others = (each for each in examples if each.label != classes[label_key(each.label)])
    for key, same in sorted(_by(others, lambda example: label_key(example.label)).items()):
        spelt = ", ".join(sorted({f"'{example.label}'" for example in same}))
        yield f"The class '{classes[key]}' is also spelt {spelt}: {_rows(same)}."


def _thin_classes(splits: Splits, classes: Mapping[str, str]) -> Iterator[str]:
    train = _by(splits["train"], lambda example: label_key(example.label))
    if rare := [each for same in train.values() if len(same) < FEW_EXAMPLES for each in same]:
        yield (
            f"Some classes have fewer than {FEW_EXAMPLES} training examples. "
            f"Check the spelling in {_rows(rare)}."
        )
    for split in ("validation", "test"):
        present = {label_key(example.label) for example in splits[split]}
        if absent := [f"'{name}'" for key, name in classes.items() if key not in present]:
            yield f"The {split} split has no example of {', '.join(absent)}."


def _by(examples: Iterable[Example], key: Callable[[Example], str]) -> dict[str, list[Example]]:
    sets = defaultdict(list)
    for example in examples:
        sets[key(example)].append(example)
    return sets


def _rows(examples: Iterable[Example]) -> str:
    return name_rows(example.origin for example in examples)
