"""Reading `meda.toml` into the dataclasses that steer each stage."""

import difflib
import tomllib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from meda_core.decoding import decode
from meda_core.errors import UserError

T = TypeVar("T")


def read_settings(path: Path) -> dict[str, Any]:
    """The tables of a settings file, as written."""
    if not path.is_file():
        raise UserError(f"There is no settings file {path}. Write one with `meda init`.")
    try:
        return tomllib.loads(decode(path.read_bytes(), path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from error


def suggestion(name: str, known: Iterable[str]) -> str:
    """A question that names the nearest of `known`. Empty if none is near."""
    spellings = {each.lower(): each for each in known}
    near = difflib.get_close_matches(name.lower(), spellings, n=1)
    return f"Did you mean '{spellings[near[0]]}'?" if near else ""


def refuse_unknown(names: Iterable[str], known: Collection[str], where: str) -> None:
    """Stop at the first name that is not known, and suggest the nearest one that is."""
    for name in names:
        if name not in known:
            hint = suggestion(name, known) or f"Choose from: {', '.join(known)}."
            raise UserError(f"{where}: '{name}' is not known. {hint}")


def build(
    kind: type[T], table: object, where: str, defaults: T | None = None, also: Iterable[str] = ()
) -> T:
    """The dataclass `kind` from a TOML table, laid over `defaults` when they are given.

    `also` names keys that the caller has taken out, so that a misspelling of one is recognised.
    """
    if not isinstance(table, Mapping):
        raise UserError(f"{where} must be a table of `key = value` lines.")
    described = inspect.type_info(kind)
    assert isinstance(described, inspect.DataclassType)
    types = {field.name: field.type for field in described.fields}
    refuse_unknown(table, [*types, *also], where)
    base = {} if defaults is None else {name: getattr(defaults, name) for name in types}
    given = {key: _as_meant(value, types[key], f"{where} {key}") for key, value in table.items()}
    try:
        return msgspec.convert(base | given, kind)
    except (msgspec.ValidationError, UserError) as error:
        raise UserError(f"{where}: {str(error).replace('`$.', '`')}") from error


def _as_meant(value: object, wanted: inspect.Type, where: str) -> object:
    """As on the command line, one value can stand for a list, and a choice has any letter case."""
    match wanted:
        case inspect.UnionType(types=(first, *_)):
            return _as_meant(value, first, where)
        case inspect.VarTupleType() if isinstance(value, str | int | float):
            return [value]
        case inspect.EnumType(cls=choices) | inspect.LiteralType(values=choices) if isinstance(
            value, str
        ):
            refuse_unknown([value.lower()], list(map(str, choices)), where)
            return value.lower()
    return value
