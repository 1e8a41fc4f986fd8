"""What a reader finds in one document."""

from dataclasses import dataclass

from corpus.document import Paragraph


@dataclass(frozen=True, kw_only=True, slots=True)
class Extracted:
    paragraphs: tuple[Paragraph, ...]
    title: str = ""
    tdm_reserved: bool | None = None
    """Whether the document reserves the right to text and data mining. None if it does not say."""
    notes: tuple[str, ...] = ()
    """What the user should be told of a file that was read, without the file's name."""
