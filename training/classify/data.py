"""Labelled texts. They may be patient records, so messages point to rows and quote nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from meda_core.errors import UserError, require
from meda_core.files import value_checksum
from training.classify.data_notes import notes_on
from training.classify.data_settings import DataSettings
from training.classify.examples import (
    SPLITS,
    Example,
    LabelledFile,
    Origin,
    find_files,
    name_rows,
    read_file,
    split_named,
)
from training.classify.labels import label_key, name_classes, refuse_private_labels
from training.classify.patient_ids import CPR
from training.classify.splitting import sample, split_off


@dataclass(frozen=True, slots=True)
class Split:
    texts: list[str]
    labels: list[int]
    groups: list[int] | None = None
    """Numbers that stand for the ids, and mean the same in every split."""
    rows: list[Origin] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class LabelledData:
    classes: list[str]
    train: Split
    validation: Split
    test: Split
    test_seen: list[bool]
    """Whether each test text occurs in training, regardless of letter case and spacing."""
    notes: list[str]
    """Plain sentences for the log and the card."""

    def checksum(self) -> str:
        splits = (self.train, self.validation, self.test)
        return value_checksum([self.classes, [(split.texts, split.labels) for split in splits]])


def read_labelled(
    path: Path, settings: DataSettings, train_rows: int | None = None
) -> LabelledData:
    """From one file, or a folder with a file for each split. Missing splits come out of `train`."""
    paths, unread = find_files(path)
    files = {split: read_file(file, settings) for split, file in paths.items()}
    splits = _given_splits(files)
    refuse_private_labels(splits["train"])
    notes = list(_notes_on_files(files, unread))
    if missing := [split for split in SPLITS if not splits[split]]:
        if (name := files["train"].id_column) is not None:
            raise UserError(f"{paths['train']} is not split yet: {_choose_groups(name)}")
        splits |= split_off(splits["train"], missing)
        sizes = " and ".join(f"{len(splits[split]):,} rows for {split}" for split in missing)
        together = " and groups" if settings.group_column else ""
        notes.append(
            f"{sizes} were split off {paths['train'].name}, by class and with equal texts"
            f"{together} kept together. {len(splits['train']):,} are left for training."
        )
    elif names := [file.id_column for file in files.values() if file.id_column is not None]:
        notes.append(f"The splits were not checked for shared patients: {_choose_groups(names[0])}")
    classes = name_classes(splits["train"])
    require(len(classes) > 1, f"The training rows of {path} need two or more labels.")
    _refuse_unseen_labels(splits["validation"] + splits["test"], classes)
    if train_rows is not None and train_rows < (rows := len(splits["train"])):
        splits["train"] = sample(splits["train"], train_rows)
        notes.append(f"Training used a sample of {train_rows:,} of the {rows:,} training rows.")
    trained = {example.text_key for example in splits["train"]}
    seen = [example.text_key in trained for example in splits["test"]]
    notes += notes_on(splits, classes, seen)
    numbered = _numbered(splits, list(classes), grouped=settings.group_column is not None)
    return LabelledData(list(classes.values()), **numbered, test_seen=seen, notes=notes)


def _given_splits(files: Mapping[str, LabelledFile]) -> dict[str, list[Example]]:
    """By file, and where files are missing, by the training file's `split` column."""
    splits = {split: list(files[split].examples) if split in files else [] for split in SPLITS}
    if len(files) < len(SPLITS) and any(example.split for example in splits["train"]):
        examples, splits["train"] = splits["train"], []
        for example in examples:
            if not (split := split_named(example.split)):
                raise UserError(f"{example.origin}: 'split' must be train, validation or test.")
            splits[split].append(example)
        require(splits["train"], f"{examples[0].origin.file} has no row whose 'split' is train.")
    return splits


def _notes_on_files(files: Mapping[str, LabelledFile], unread: Sequence[Path]) -> Iterator[str]:
    if unread:
        read = ", ".join(file.examples[0].origin.file for file in files.values())
        yield f"The folder has {len(files) + len(unread):,} tables. Read: {read}."
    if skipped := [origin for file in files.values() for origin in file.skipped]:
        yield f"Skipped for lack of a text or a label ({len(skipped):,}): {name_rows(skipped)}."


def _choose_groups(column: str) -> str:
    if column.strip("_0123456789") and not CPR.search(column):
        what, how = f"the column '{column}'", f"Add --group '{column}'"
    else:
        what, how = "a column without a name", "Name it, and add --group NAME"
    return (
        f"{what} looks like a patient id, and a patient in two splits flatters the scores. "
        f"{how} to group the rows by it, or --group none if they are independent."
    )


def _refuse_unseen_labels(examples: Sequence[Example], classes: Mapping[str, str]) -> None:
    if unseen := [each.origin for each in examples if label_key(each.label) not in classes]:
        raise UserError(
            f"{name_rows(unseen)}: the training file has no such label. "
            "Correct it, or add examples of it."
        )


def _numbered(
    splits: Mapping[str, Sequence[Example]], keys: Sequence[str], *, grouped: bool
) -> dict[str, Split]:
    labels = {key: number for number, key in enumerate(keys)}
    groups: dict[str, int] = {}
    return {
        name: Split(
            [example.text for example in part],
            [labels[label_key(example.label)] for example in part],
            [groups.setdefault(each.group, len(groups)) for each in part] if grouped else None,
            [example.origin for example in part],
        )
        for name, part in splits.items()
    }
