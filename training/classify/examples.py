"""Finding and reading the files of labelled texts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from meda_core.errors import UserError, require
from meda_core.normal_form import normalise
from meda_core.records import TABLE_SUFFIXES, Record, read_table, suffix_of
from meda_core.tables.header import MissingColumns, name_key
from meda_core.tables.table import Place, single_value
from training.classify.data_settings import DataSettings, column
from training.classify.patient_ids import find_id_column, id_key

SPLITS = ("train", "validation", "test")
_SPLIT_NAMES = {name: name for name in SPLITS} | dict.fromkeys(("valid", "val", "dev"), SPLITS[1])
_OTHER_SPLIT_NAMES = {
    **dict.fromkeys(("training", "træning", "traening", "træn"), "train"),
    **dict.fromkeys(("validering", "development"), "validation"),
    "testing": "test",
}
_ROWS_NAMED = 10
_SPACE_IN_NUMBERS = re.compile(r" (?=\d)(?<=\d )")


class Origin(NamedTuple):
    """Prints as `data.csv, row 5`."""

    file: str
    """Without its folder, which has no place in a model's card."""
    place: Place

    def __str__(self) -> str:
        return f"{self.file}, {self.place}"


@dataclass(frozen=True, slots=True)
class Example:
    origin: Origin
    text: str
    text_key: str
    """The same for texts that differ only in letter case and spacing."""
    label: str
    group: str
    """Empty where the rows are independent."""
    split: str
    """What the file's `split` column says, if it has one."""


@dataclass(frozen=True, slots=True)
class LabelledFile:
    examples: list[Example]
    skipped: list[Origin]
    id_column: str | None
    """A column that looks like a patient id, unless the user has chosen about groups."""


def split_named(name: str) -> str | None:
    return _SPLIT_NAMES.get(name_key(name)) or _OTHER_SPLIT_NAMES.get(name_key(name))


def name_rows(origins: Iterable[Origin]) -> str:
    """The first few, as in `data.csv, row 2, row 7 and 3 more`."""
    ordered = sorted(origins)
    places = defaultdict(list)
    for origin in ordered[:_ROWS_NAMED]:
        places[origin.file].append(str(origin.place))
    named = "; ".join(", ".join([file, *rows]) for file, rows in places.items())
    more = len(ordered) - _ROWS_NAMED
    return named + (f" and {more:,} more" if more > 0 else "")


def find_files(path: Path) -> tuple[dict[str, Path], list[Path]]:
    """The file of each split that has one, and the tables beside them that go unread."""
    require(path.exists(), f"There is no {path}. Name a labelled file, or a folder of them.")
    if not path.is_dir():
        return {"train": path}, []
    # Excel keeps a `~$` file beside one that is open.
    files = [f for f in sorted(path.iterdir()) if f.is_file() and f.name[0] not in ".~"]
    tables = [file for file in files if suffix_of(file) in TABLE_SUFFIXES]
    texts = [file for file in files if suffix_of(file) == ".txt"]
    found = {split: file for split in SPLITS if (file := _find(split, tables + texts))}
    if len(only := tables or texts) == 1 and set(found.values()) <= set(only):
        return {"train": only[0]}, []
    require(
        "train" in found,
        f"{path} has no train file. Add train.csv, .tsv, .jsonl or .xlsx, or name one file.",
    )
    unread = [file for file in tables if file not in found.values()]
    for file in unread:
        for split in map(split_named, re.findall(r"[^\W\d_]+", name_key(file.name))):
            require(
                split in (None, *found),
                f"Is {file} the {split} file? Name it {split}{suffix_of(file)}, or move it away.",
            )
    return found, unread


def _find(split: str, files: Sequence[Path]) -> Path | None:
    """`train.csv` is taken before the `train.xlsx` or `training.csv` that it was made from."""
    named = {file: name_key(file.name.split(".")[0]) for file in files}
    found = [file for file in files if split_named(named[file]) == split]
    plain = [f for f in found if named[f] in _SPLIT_NAMES and suffix_of(f) not in (".xlsx", ".txt")]
    if len(found := plain or found) > 1:
        names = " and ".join(file.name for file in found)
        raise UserError(f"{found[0].parent} has several {split} files: {names}. Keep one.")
    return found[0] if found else None


def read_file(path: Path, settings: DataSettings) -> LabelledFile:
    text, label = name_key(settings.text_column), name_key(settings.label_column)
    group = name_key(settings.group_column or "")
    try:
        records = list(read_table(path, [column(text), column(label), *filter(None, [group])]))
    except MissingColumns as error:
        options = "--text-column, --label-column and --group"
        raise UserError(f"{error} Other names go in {options}.") from None
    require(records, f"{path} has no rows.")
    examples, skipped = [], []
    for record in records:
        origin = Origin(path.name, record.place)
        content, name = _cell(path, record, text), _cell(path, record, label)
        if not (content and name):
            skipped.append(origin)
            continue
        patient = _cell(path, record, group) if group else ""
        # Such a row may belong to the patient above it, as under merged cells.
        if group and not patient:
            raise UserError(f"{path}, {record.place}: '{group}' is empty. Fill it in on every row.")
        key = _SPACE_IN_NUMBERS.sub("\n", content.casefold()).replace(" ", "")
        split = "" if "split" in (text, label, group) else record.text("split")
        examples.append(Example(origin, content, key, name, id_key(patient), split))
    require(examples, f"{path} has no row with both '{text}' and '{label}'. Fill them in.")
    chosen = settings.group is not None
    return LabelledFile(
        examples, skipped, None if chosen else find_id_column(records, (text, label))
    )


def _cell(path: Path, record: Record, name: str) -> str:
    return normalise(single_value(record.fields.get(name), path, record.place, name))
