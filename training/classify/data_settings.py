"""Which columns of a user's table mean what."""

from dataclasses import dataclass

from meda_core.errors import require
from meda_core.tables.header import Column, name_key

_STAND_INS = {
    "text": ("tekst", "sætning", "saetning", "sentence"),
    "label": ("klasse", "kategori", "class", "category"),
}


@dataclass(frozen=True, kw_only=True, slots=True)
class DataSettings:
    text_column: str = "text"
    label_column: str = "label"
    group: str | None = None
    """The column whose rows stay in one split, such as a patient id. `none` says that the rows
    are independent. Unset, a file that seems to have such a column is not split."""

    def __post_init__(self) -> None:
        given = (self.text_column, self.label_column, self.group_column)
        names = [name_key(name) for name in given if name is not None]
        require(
            all(names) and len(set(names)) == len(names),
            "The text, the label and any group need a column each.",
        )

    @property
    def group_column(self) -> str | None:
        return None if self.group is None or name_key(self.group) == "none" else self.group


def column(name: str) -> Column:
    """The column that a user names, with the stand-ins that a default name has."""
    return (name_key(name), *_STAND_INS.get(name_key(name), ()))
