"""Reading `meda.toml` into the dataclasses that steer each stage."""

import dataclasses
import difflib
import tomllib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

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


def refuse_unknown(names: Iterable[str], known: Collection[str], where: str) -> None:
    """Stop at the first name that is not known, and suggest the nearest one that is."""
    for name in names:
        if name not in known:
            near = difflib.get_close_matches(name.lower(), known, n=1)
            hint = f"Did you mean '{near[0]}'?" if near else f"Choose from: {', '.join(known)}."
            raise UserError(f"{where}: '{name}' is not known. {hint}")


def build(
    kind: type[T], table: object, where: str, defaults: T | None = None, also: Iterable[str] = ()
) -> T:
    """The dataclass `kind` from a TOML table, laid over `defaults` when they are given.

    `also` names keys that the caller has taken out, so that a misspelling of one is recognised.
    """
    if not isinstance(table, Mapping):
        raise UserError(f"{where} must be a table of `key = value` lines.")
    names = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    refuse_unknown(table, [*names, *also], where)
    base = {} if defaults is None else {name: getattr(defaults, name) for name in names}
    try:
        return msgspec.convert({**base, **table}, kind)
    except (msgspec.ValidationError, UserError) as error:
        raise UserError(f"{where}: {str(error).replace('`$.', '`')}") from error
