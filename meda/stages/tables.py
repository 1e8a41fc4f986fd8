"""One stage's table in a settings file."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from meda.defaults import PRESETS, with_defaults
from meda_core.errors import UserError, require
from meda_core.settings import build, refuse_unknown

T = TypeVar("T")

TOP_KEYS = ("out", "ray")
DEFAULT_NAMES = {
    "export": "text",
    "pretrain": "adapted",
    "embed": "vectors",
    "classify": "classifier",
    "ner": "tagger",
    "compare": "comparison",
}


@dataclass(slots=True)
class Table:
    """Keys that are the pipeline's own are taken out. The rest make the job's settings."""

    kind: str
    where: str
    values: dict[str, Any]
    name: str = ""
    """Empty for a stage that has no output of its own."""
    is_named: bool = False
    _taken: list[str] = field(default_factory=list)

    def take(self, key: str) -> Any:
        self._taken.append(key)
        return self.values.pop(key, None)

    def texts(self, key: str) -> list[str]:
        value = self.take(key)
        listed = [] if value is None else value if isinstance(value, list) else [value]
        require(
            all(isinstance(each, str) and each.strip() for each in listed),
            f"{self.where}: {key} must be a name or a path in quotation marks.",
        )
        return listed

    def text(self, key: str) -> str | None:
        listed = self.texts(key)
        require(len(listed) < 2, f"{self.where}: {key} takes one value. Repeat the table for more.")
        return next(iter(listed), None)

    def flag(self, key: str) -> bool:
        value = self.take(key)
        require(isinstance(value, bool | None), f"{self.where}: {key} must be true or false.")
        return bool(value)

    def preset(self, kind: type) -> dict[str, Any]:
        """What the table's preset sets."""
        name = self.values.get("preset")
        if name is None or kind not in PRESETS:
            return {}
        refuse_unknown([str(name).lower()], PRESETS[kind], f"{self.where} preset")
        return with_defaults(kind, {}, name)

    def settings(self, kind: type[T], **fixed: Any) -> T:
        """Call it after taking the other keys. `fixed` are values that were worked out for it."""
        self.preset(kind)
        preset = self.take("preset") if kind in PRESETS else None
        values = with_defaults(kind, self.values | fixed, preset)
        return build(kind, values, self.where, also=self._taken)


def tables_of(path: Path, kind: str, written: object) -> list[Table]:
    """From `[kind]`, or from each `[[kind]]`."""
    if kind in ("crawl", "clean"):
        require(
            written == [] or isinstance(written, dict), f"{path}: write {kind} once, as [{kind}]."
        )
    listed = written if isinstance(written, list) else [written]
    tables = []
    for number, values in enumerate(listed, 1):
        where = f"{path} [{kind}]" if len(listed) == 1 else f"{path} [[{kind}]] number {number}"
        if not isinstance(values, dict):
            raise UserError(f"{path}: {kind} must be a table, under the heading [{kind}].")
        _refuse_misplaced(values, kind, where)
        tables.append(table := Table(kind, where, dict(values)))
        if kind in DEFAULT_NAMES:
            _name(table)
    return tables


def _refuse_misplaced(values: dict[str, Any], kind: str, where: str) -> None:
    for key, value in values.items():
        require(key not in TOP_KEYS, f"{where}: move '{key}' above the file's first table.")
        require(
            not isinstance(value, dict) or kind not in DEFAULT_NAMES,
            f'{where}: for several, write [[{kind}]] above each, with name = "{key}".',
        )


def _name(table: Table) -> None:
    name = table.text("name")
    require(
        name is None or re.fullmatch(r"\w[\w-]*", name),
        f"{table.where}: a name is a folder's, so use only letters, digits and - in it.",
    )
    is_shards = str(table.values.get("format")).lower() == "shards"
    table.name = name or ("shards" if is_shards else DEFAULT_NAMES[table.kind])
    table.is_named = name is not None
