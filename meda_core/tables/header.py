"""Finding the header among title rows, and a column in the header."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from meda_core.errors import UserError, require
from meda_core.normal_form import normalise

Column = str | tuple[str, ...]
"""A name in lower case, or a name and then those that may stand in for it."""
SEARCH_ROWS = 100


class MissingColumns(UserError):
    """A command that has options for the columns' names can add them to the message."""


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    return normalise(name).lower()


def spellings(column: Column) -> tuple[str, ...]:
    return (column,) if isinstance(column, str) else column


def names_all(cells: Sequence[str], columns: Sequence[Column]) -> bool:
    keys = set(map(name_key, cells))
    return all(keys.intersection(spellings(column)) for column in columns)


def find_column(path: Path, names: Sequence[str], column: Column) -> int | None:
    """Its position in `names`. A stand-in serves if it is alone and the name itself is absent."""
    name, *others = spellings(column)
    keys = [name_key(each) for each in names]
    wanted = [name] if name in keys else others
    found = [position for position, key in enumerate(keys) if key in wanted]
    if len(found) > 1:
        first, second = keys[found[0]], keys[found[1]]
        require(first != second, f"{path} has two columns named '{first}'. Rename one.")
        raise UserError(f"{path} has both '{first}' and '{second}'. Name one of them '{name}'.")
    return found[0] if found else None


def distinct(names: Sequence[str]) -> list[str]:
    """Keys for a mapping that loses no cell: a name that is taken gets its column's number."""
    given = set(names)
    keys: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        key = name
        while key in keys or (key != name and key in given):
            key = f"{key}_{number}"
        keys[key] = None
    return list(keys)


def find_header(rows: Sequence[Sequence[str]], columns: Sequence[Column]) -> int | None:
    """The first row that names all `columns`, or without any, that is as wide as most rows."""
    if columns:
        return next((n for n, cells in enumerate(rows) if names_all(cells, columns)), None)
    width, _ = usual_width(rows)
    return next((n for n, cells in enumerate(rows) if _width(cells) >= width), None)


def usual_width(rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """The commonest number of columns above one, and how many rows have it."""
    counts = Counter(width for width in map(_width, rows) if width > 1)
    return max(counts.items(), key=lambda item: item[::-1], default=(1, 0))


def no_header(path: Path, columns: Sequence[Column]) -> UserError:
    if not columns:
        return UserError(f"{path} is empty.")
    names = " and ".join(spellings(column)[0] for column in columns)
    names = names.replace(" and ", ", ", max(len(columns) - 2, 0))
    what, them = ("columns", "them") if len(columns) > 1 else ("column", "it")
    return MissingColumns(f"{path} has no header with the {what} {names}. Name {them} so.")


def _width(cells: Sequence[str]) -> int:
    return max((n for n, cell in enumerate(cells, 1) if cell.strip()), default=0)
