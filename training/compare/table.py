"""A table of a comparison's report, in no format yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    name_columns: int = 1
    """The columns after these hold numbers."""
    strong: frozenset[tuple[int, int]] = frozenset()
    """The row and column of each cell that stands out."""
    shades: Mapping[tuple[int, int], float] = field(default_factory=dict)
    """From 0 to 1, for the formats that have colour."""
