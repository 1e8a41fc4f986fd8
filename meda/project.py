"""A settings file as a whole: its stages, and what each takes from the others."""

from dataclasses import dataclass
from pathlib import Path

from meda.stages.building import Builder
from meda.stages.stage import KINDS, Stage
from meda.stages.tables import TOP_KEYS, tables_of
from meda_core.errors import require
from meda_core.settings import read_settings, refuse_unknown


@dataclass(frozen=True, kw_only=True, slots=True)
class Project:
    path: Path
    out: Path
    ray: str | None
    """The address of the cluster for the corpus stages."""
    stages: list[Stage]
    """In the order in which they run."""


def load_project(path: Path) -> Project:
    """Paths in the file count from the file's own folder."""
    file = read_settings(path)
    refuse_unknown(file, [*TOP_KEYS, "sources", *KINDS], str(path))
    for key in TOP_KEYS:
        require(
            isinstance(file.get(key, ""), str), f"{path}: write {key} as text in quotation marks."
        )
    out = path.parent / Path(file.get("out", "output")).expanduser()
    tables = [table for kind in KINDS for table in tables_of(path, kind, file.get(kind, []))]
    stages = Builder(path, out, tables).stages()
    return Project(path=path, out=out, ray=file.get("ray"), stages=stages)
