"""Annotated documents, for training and for scoring."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from meda_core.errors import UserError, require
from meda_core.files import value_checksum
from training.classify.examples import SPLITS
from training.ner.formats.entries import Entry
from training.ner.formats.layout import find_parts, format_of, read_part, sources
from training.ner.formats.offsets import Finding, Tally, checked, moved, unchecked
from training.ner.formats.splitting import split_off, without_sentences_of, without_texts_of
from training.ner.formats.texts import read_texts as read_texts
from training.ner.formats.writing import write_mentions as write_mentions
from training.ner.mentions import Document, Mention, outermost

_NOTES = {
    Finding.RECOUNTED: "Documents whose offsets count a byte order mark or line endings in "
    "another way than their text has them: {}. The offsets were corrected.",
    Finding.DISCONTINUOUS: "Discontinuous mentions: {}. Each was taken as one span from its "
    "first character to its last.",
    Finding.REPEATED: "Mentions that repeat another: {}. They count once.",
    Finding.UNANNOTATED: "Texts without an .ann file: {}. They were left out as unannotated. "
    "An empty .ann file says that a text has no mentions.",
    Finding.SHARED_TEXTS: "The parts share a folder of texts, so a text that no table names "
    "was left out.",
}


@dataclass(frozen=True, slots=True)
class AnnotatedData:
    train: list[Document]
    validation: list[Document]
    test: list[Document]
    """Empty where the data has no test part."""
    types: list[str]
    notes: list[str]
    """Plain sentences for the log and the card. They quote no text."""

    def checksum(self) -> str:
        return value_checksum(
            [
                [(each.text, [(m.off0, m.off1, m.label) for m in each.mentions]) for each in split]
                for split in (self.train, self.validation, self.test)
            ]
        )


class Pair(NamedTuple):
    """By document name."""

    gold: dict[str, list[Mention]]
    predicted: dict[str, list[Mention]]
    texts: dict[str, str]
    """Of the gold documents, where either side has them."""


def read_annotated(path: Path, *, validation_share: float) -> AnnotatedData:
    """From one file or folder, or a folder of parts. Missing validation comes out of `train`."""
    parts, tally = find_parts(path), Tally()
    splits = {split: _documents(parts[split], tally) if split in parts else [] for split in SPLITS}
    notes = [note.format(f"{tally[kind]:,}") for kind, note in _NOTES.items() if tally[kind]]
    if parts["train"] != path:
        named = (f"{split} from {part.name}" for split, part in parts.items())
        notes.insert(0, f"Read: {', '.join(named)}.")
    by_sentence = all(
        format_of(each) == "conll" for part in parts.values() for each in sources(part)
    )
    require(
        _types(splits["train"]),
        f"{parts['train']} has no mentions, so there is nothing to learn. Add annotations.",
    )
    notes += _keep_apart(splits, "train", "test", by_sentence)
    notes += _keep_apart(splits, "validation", "test", by_sentence)
    if splits["train"] and not splits["validation"]:
        splits["train"], splits["validation"] = split_off(splits["train"], validation_share)
        notes.append(
            f"Documents split off for validation: {len(splits['validation']):,}. "
            f"Left for training: {len(splits['train']):,}."
        )
    notes += _keep_apart(splits, "train", "validation", by_sentence)
    types = _types(splits["train"])
    require(
        types,
        f"Every annotated text of {parts['train']} is also in the validation or test part. "
        "Give each part texts of its own.",
    )
    return AnnotatedData(**splits, types=types, notes=[*notes, *_notes_on(splits, types)])


def read_documents(path: Path) -> list[Document]:
    """One part, with its texts."""
    return _documents(_one_part(path), Tally())


def read_mentions(path: Path) -> dict[str, list[Mention]]:
    """One part by document name. A table that is named by itself is not held to its spans."""
    if _is_table(path):
        return {entry.name: unchecked(entry.text, entry.claims) for entry in _scored(path)}
    return {entry.name: _mentions(entry, Tally()) for entry in _scored(path)}


def read_pair(gold: Path, predictions: Path, texts: Path | None = None) -> Pair:
    """For scoring: both count the characters of the same texts, wherever those are found."""
    expected = {entry.name: entry for entry in _scored(gold)}
    for document in read_texts(texts) if texts else ():
        for name in (document.name, f"{document.name}.txt"):
            if name in expected and expected[name].text is None:
                expected[name] = replace(expected[name], text=document.text)
    given = {entry.name: entry for entry in _scored(predictions)}
    lenient, pair = _is_table(predictions), Pair({}, {}, {})
    with_texts = any(entry.text is not None for entry in expected.values())
    for name, entry in expected.items():
        text = _text(entry) if with_texts else given.get(name, entry).text
        own = _mentions(entry, Tally()) if with_texts else unchecked(text, entry.claims)
        pair.gold[name] = own
        if text is not None:
            pair.texts[name] = text
    for name, entry in given.items():
        text = pair.texts.get(name)
        if lenient or entry.text is None or text is None:
            pair.predicted[name] = unchecked(text, entry.claims)
        elif (found := moved(_mentions(entry, Tally()), entry.text, text)) is not None:
            pair.predicted[name] = found
        else:
            raise UserError(
                f"{entry.origin}: the text of {name!r} is not the one in {gold}. "
                "Predict from the same texts."
            )
    return pair


def _is_table(path: Path) -> bool:
    return path.is_file() and format_of(path) == "table"


def _scored(path: Path) -> list[Entry]:
    """As in DisTEMIST's scorer, a table that is named by itself knows only its own documents."""
    lone = _is_table(path)
    return [entry for entry in read_part(_one_part(path), Tally()) if entry.claims or not lone]


def _one_part(path: Path) -> Path:
    first, *others = find_parts(path).values()
    if others:
        raise UserError(f"{path} has several parts. Name one, such as {others[-1]}.")
    return first


def _documents(part: Path, tally: Tally) -> list[Document]:
    entries = read_part(part, tally)
    return [Document(each.name, _text(each), tuple(_mentions(each, tally))) for each in entries]


def _text(entry: Entry) -> str:
    if entry.text is None:
        raise UserError(
            f"{entry.origin}: there is no {entry.name}.txt. Add it beside the annotations "
            "or, for a table, to the folder text_files beside it. A JSON line needs a 'text'."
        )
    return entry.text


def _mentions(entry: Entry, tally: Tally) -> list[Mention]:
    text, claims = entry.text, entry.claims
    found = unchecked(None, claims) if text is None else checked(text, claims, tally)
    distinct = {(each.off0, each.off1, each.label): each for each in sorted(found)}
    tally[Finding.REPEATED] += len(found) - len(distinct)
    return list(distinct.values())


def _types(documents: Iterable[Document]) -> list[str]:
    return sorted({mention.label for document in documents for mention in document.mentions})


def _keep_apart(
    splits: dict[str, list[Document]], earlier: str, later: str, by_sentence: bool
) -> list[str]:
    """Removes from the `earlier` split what would flatter the score of the `later`."""
    kept = without_texts_of(splits[later], splits[earlier])
    removed = {"Texts": len(splits[earlier]) - len(kept)}
    if by_sentence:
        kept, removed["Sentences"] = without_sentences_of(splits[later], kept)
    splits[earlier] = kept
    return [
        f"{what} of {earlier} that are also in {later}: {count:,}. They stay only in {later}."
        for what, count in removed.items()
        if count
    ]


def _notes_on(splits: Mapping[str, Sequence[Document]], types: Sequence[str]) -> Iterator[str]:
    for split, documents in splits.items():
        labels = Counter(mention.label for each in documents for mention in each.mentions)
        if inner := labels.total() - sum(len(outermost(each.mentions)) for each in documents):
            yield (
                f"Mentions in {split} that overlap a longer one: {inner:,} of {labels.total():,}. "
                + ("The longer one is learnt." if split == "train" else "All are scored.")
            )
        if unseen := [f"{name} ({labels[name]:,})" for name in sorted(labels.keys() - types)]:
            yield f"Types in {split} that train lacks, which count as missed: {', '.join(unseen)}."
        if documents and not labels:
            yield f"There is no mention in {split}, so its scores say nothing."
    spellings = Counter(map(str.casefold, types))
    if alike := [name for name in types if spellings[name.casefold()] > 1]:
        yield f"Types that differ only in letter case are learnt apart: {', '.join(alike)}."
