"""Labelled texts. They may be patient records, so messages point to lines and quote nothing."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from meda_core.errors import require
from meda_core.files import value_checksum
from meda_core.normal_form import normalise
from meda_core.records import TABLE_SUFFIXES, read_table, suffix_of

SPLIT_NAMES = {
    "train": ("train",),
    "validation": ("validation", "valid", "val", "dev"),
    "test": ("test",),
}


@dataclass(frozen=True, slots=True)
class Split:
    texts: list[str]
    labels: list[int]


@dataclass(frozen=True, slots=True)
class LabelledData:
    classes: list[str]
    train: Split
    validation: Split
    test: Split

    def checksum(self) -> str:
        splits = (self.train, self.validation, self.test)
        return value_checksum([self.classes, [(split.texts, split.labels) for split in splits]])


@dataclass(frozen=True, slots=True)
class _Row:
    where: str
    text: str
    label: str

    @property
    def key(self) -> str:
        key = unicodedata.normalize("NFKC", self.label).casefold().rstrip(".")
        return re.sub(r"^(\d+)[.,]0$", r"\1", key)  # A spreadsheet's 1.0 is 1.


def read_labelled(folder: Path, text_column: str, label_column: str) -> LabelledData:
    """Labels that differ in letter case or a full stop are one class, named as it most often is."""
    require(
        folder.is_dir(),
        f"{folder} is not a folder of train, validation and test files.",
    )
    columns = (text_column.strip().lower(), label_column.strip().lower())
    require(columns[0] != columns[1], "The text and the label need a column each.")
    rows = {split: _read(_find(folder, split), columns) for split in SPLIT_NAMES}
    spellings: dict[str, str] = {}
    for (key, label), _ in Counter((row.key, row.label) for row in rows["train"]).most_common():
        spellings.setdefault(key, label)
    require(len(spellings) > 1, f"The training file in {folder} needs two or more labels.")
    _refuse_texts_as_labels(rows["train"])
    number = {key: index for index, key in enumerate(sorted(spellings))}
    for row in rows["validation"] + rows["test"]:
        require(
            row.key in number,
            f"{row.where}: the training file has no such label. Correct it, or add examples of it.",
        )
    splits = {
        name: Split([row.text for row in part], [number[row.key] for row in part])
        for name, part in rows.items()
    }
    return LabelledData([spellings[key] for key in number], **splits)


def _refuse_texts_as_labels(rows: list[_Row]) -> None:
    """Class names are written to the model's card, where no patient's sentence may end up."""
    examples = Counter(row.key for row in rows)
    mostly_unique = len(examples) > max(10, len(rows) // 2)
    for row in rows:
        like_a_text = len(row.label.split()) > 2 and len(row.label) > len(row.text)
        require(
            not (mostly_unique or (like_a_text and examples[row.key] < 3)),
            f"{row.where}: the label looks like a text. Are the columns swapped?",
        )


def _find(folder: Path, split: str) -> Path:
    found = [
        path
        for path in sorted(folder.iterdir())
        if path.name.lower().split(".")[0] in SPLIT_NAMES[split]
        and suffix_of(path) in TABLE_SUFFIXES
    ]
    require(found, f"{folder} has no {split} file. Add {split}.csv, .tsv or .jsonl.")
    names = " and ".join(path.name for path in found)
    require(len(found) == 1, f"{folder} has several {split} files: {names}. Keep one.")
    return found[0]


def _read(path: Path, columns: tuple[str, str]) -> list[_Row]:
    rows = []
    for record in read_table(path, columns):
        where = f"{path}, line {record.line}"
        cells = [normalise(record.text(column)) for column in columns]
        for column, cell in zip(columns, cells, strict=True):
            require(cell, f"{where}: '{column}' is empty. Fill it in, or remove the row.")
        rows.append(_Row(where, *cells))
    require(rows, f"{path} has no rows.")
    return rows
