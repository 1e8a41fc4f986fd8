"""What the user says of files to import."""

from dataclasses import dataclass

from meda_core.errors import require


@dataclass(frozen=True, kw_only=True, slots=True)
class ImportSettings:
    paths: tuple[str, ...]
    """Files, and folders to search."""
    source: str
    """The name under which the text is counted."""
    licence: str = ""
    """For records that state none of their own."""
    text_column: str = ""
    """Where data sets have their text, if not in `text` or `tekst`."""

    def __post_init__(self) -> None:
        require(
            self.source.isprintable() and self.source and self.source == self.source.strip(),
            "A source needs a name on one line, without spaces around it.",
        )
